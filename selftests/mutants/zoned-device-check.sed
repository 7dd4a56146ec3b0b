# SPDX-License-Identifier: GPL-2.0-or-later
# file: blkdev/server/block.c
# fails: invalid-input:add_export succeeded, expected EOPNOTSUPP
s/bdev_is_zoned\(bdev\)/false/
