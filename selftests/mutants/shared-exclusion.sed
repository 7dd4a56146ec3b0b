# SPDX-License-Identifier: GPL-2.0-or-later
# file: blkdev/server/grant.c
# fails: shared:shared_writers_exclude_all_others succeeded, expected EBUSY
s/return access != TRS_ACCESS_SHARED;/return false;/
