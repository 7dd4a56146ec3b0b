// SPDX-License-Identifier: GPL-2.0-or-later
#include <linux/blkdev.h>

static inline int probe(struct gendisk *disk)
{
	return disk->fops->open(disk, BLK_OPEN_READ);
}
