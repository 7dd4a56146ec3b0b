# SPDX-License-Identifier: GPL-2.0-or-later
# file: blkdev/server/block.c
# fails: backing:a_removed_device_fails_only_its_own_disk trs0/trs/error_code .*expected 'device_removed'
s/disk_live\(bdev->bd_disk\)/true/
