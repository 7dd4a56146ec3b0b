// SPDX-License-Identifier: GPL-2.0-or-later
#include <linux/blk-mq.h>

static inline int probe(void)
{
	return BLK_MQ_F_SHOULD_MERGE;
}
