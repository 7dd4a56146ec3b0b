# SPDX-License-Identifier: GPL-2.0-or-later
# file: blkdev/server/page_cache.c
# fails: device-changes:the_page_cache_of_the_server_is_coherent wrong data
s/err = filemap_write_and_wait_range/err = false \&\& filemap_write_and_wait_range/
