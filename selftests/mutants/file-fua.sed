# SPDX-License-Identifier: GPL-2.0-or-later
# file: blkdev/server/file_io.c
# fails: files:fua_reaches_the_device lacks '@\(write
s/: IOCB_DSYNC\)/: 0)/
