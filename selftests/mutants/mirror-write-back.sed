# SPDX-License-Identifier: GPL-2.0-or-later
# file: blkdev/client/limits.c
# lab: --servers 3 --clients 2
# fails: mirror:every_write_is_durable lacks 'write
s/write_through = disk->leg \|\| /write_through = /
