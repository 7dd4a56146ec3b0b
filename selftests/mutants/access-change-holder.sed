# SPDX-License-Identifier: GPL-2.0-or-later
# file: blkdev/client/openers.c
# fails: access-mode:a_mounted_disk_stays_writable succeeded, expected EBUSY
s/!READ_ONCE\(gendisk->part0->bd_holder\)/true/
