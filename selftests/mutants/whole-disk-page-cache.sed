# SPDX-License-Identifier: GPL-2.0-or-later
# file: blkdev/server/page_cache.c
# fails: device-changes:the_page_cache_of_the_whole_disk_is_coherent wrong data
s/1 \+ bdev_is_partition\(bdev\)/1/
