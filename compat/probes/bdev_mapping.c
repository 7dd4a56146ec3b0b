// SPDX-License-Identifier: GPL-2.0-or-later
#include <linux/blkdev.h>

static inline struct address_space *probe(struct block_device *bdev)
{
	return bdev->bd_mapping;
}
