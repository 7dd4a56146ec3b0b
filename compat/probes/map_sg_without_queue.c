// SPDX-License-Identifier: GPL-2.0-or-later
#include <linux/blk-mq.h>

static inline int probe(struct request *rq)
{
	return blk_rq_map_sg(rq, NULL);
}
