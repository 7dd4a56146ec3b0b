# SPDX-License-Identifier: GPL-2.0-or-later
# file: blkdev/client/remap.c
# fails: barrier:a_dirty_page_does_not_survive_a_remap succeeded, expected EBUSY
s/trs_disk_block_opens\(disk, TRS_DISK_RESETTING, error\)/0/
