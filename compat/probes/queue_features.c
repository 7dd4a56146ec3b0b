// SPDX-License-Identifier: GPL-2.0-or-later
#include <linux/blkdev.h>

static inline void probe(struct queue_limits *limits)
{
	limits->features = BLK_FEAT_WRITE_CACHE;
}
