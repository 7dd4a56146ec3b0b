// SPDX-License-Identifier: GPL-2.0-or-later
#include <linux/blkdev.h>

static inline struct file *probe(void)
{
	return bdev_file_open_by_path("", BLK_OPEN_READ, NULL, NULL);
}
