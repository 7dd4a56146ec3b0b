# SPDX-License-Identifier: GPL-2.0-or-later
# file: blkdev/server/metadata.c
# fails: restarts:corrupt_metadata_fails_the_export succeeded, expected EUCLEAN
s/if \(!error_message\)/if (true)/
