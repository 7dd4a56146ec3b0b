// SPDX-License-Identifier: GPL-2.0-or-later
/* If this fails, the tool chain is broken, and the kernel only looks old. */
#include <linux/blk-mq.h>

static inline void probe(struct request *rq)
{
	blk_mq_start_request(rq);
}
