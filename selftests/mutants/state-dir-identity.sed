# SPDX-License-Identifier: GPL-2.0-or-later
# file: blkdev/server/metadata.c
# fails: metadata:an_unmounted_state_dir_fails_the_revoke succeeded, expected EIO
s/(err = |if \()is_replaced/\1false \&\& is_replaced/
