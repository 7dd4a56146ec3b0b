// SPDX-License-Identifier: GPL-2.0-or-later
#include <linux/blkdev.h>

static inline bool probe(struct block_device *bdev)
{
	return bdev_rot(bdev);
}
