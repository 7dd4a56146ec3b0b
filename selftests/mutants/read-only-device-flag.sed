# SPDX-License-Identifier: GPL-2.0-or-later
# file: blkdev/server/block.c
# fails: device-changes:a_read_only_device_rejects_writes timed out .*trs0/ro 1
s/bdev_read_only\(bdev\) \? TRS_DISK_READ_ONLY/false ? TRS_DISK_READ_ONLY/
