# SPDX-License-Identifier: GPL-2.0-or-later
# file: blkdev/server/grant.c
# fails: writers:a_second_writer_is_rejected succeeded, expected EBUSY
s/access != TRS_ACCESS_MIGRATION/false/
