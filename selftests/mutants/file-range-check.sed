# SPDX-License-Identifier: GPL-2.0-or-later
# file: blkdev/server/file_io.c
# fails: files:the_disk_follows_the_size_of_the_file beyond the end of the file succeeded
s/trs_file_get_size\(file\)/U64_MAX/
