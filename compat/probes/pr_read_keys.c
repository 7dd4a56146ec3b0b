// SPDX-License-Identifier: GPL-2.0-or-later
#include <linux/blkdev.h>
#include <linux/pr.h>

static inline int probe(const struct pr_ops *ops, struct block_device *bdev, struct pr_keys *keys)
{
	return ops->pr_read_keys(bdev, keys);
}
