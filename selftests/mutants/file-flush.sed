# SPDX-License-Identifier: GPL-2.0-or-later
# file: blkdev/server/file_io.c
# fails: files:a_flush_reaches_the_device lacks 'flush
s/vfs_fsync\(export->file->read_file, true\)/0/
