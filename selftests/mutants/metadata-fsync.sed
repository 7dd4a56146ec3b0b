# SPDX-License-Identifier: GPL-2.0-or-later
# file: blkdev/server/metadata.c
# fails: crash:crash trs0/trs/error_code
s/vfs_fsync\(file, 1\);/0;/
