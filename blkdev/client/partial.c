// SPDX-License-Identifier: GPL-2.0-or-later
/*
 * Requests above the max_io of the active paths, which are sent as consecutive parts.
 *
 * A path on a smaller adapter can come up after the disk exists. Lowering the queue limits then
 * would not help the requests that are already queued, and would fail those that a request-based
 * device on top of the disk has built for the old limits.
 *
 * So is a request whose transfer either end could not map or allocate. Its parts shrink until they
 * fit the free memory, or are inline and need none.
 */
#include "partial.h"

#define PART_DIVISOR	4

static u32 get_min_part_len(const struct request *rq)
{
	return max_t(u32, queue_logical_block_size(rq->q), PAGE_SIZE);
}

/* The limit for the retry of @op, and for the later parts of @rq. */
u32 trs_get_smaller_part_len(const struct request *rq, const struct trs_op *op)
{
	return max(op->cmd.len / PART_DIVISOR, get_min_part_len(rq));
}

/* Reduces the mapped @op of @rq to its first part. @max_io is at least one logical block. */
void trs_truncate_op(struct request *rq, struct trs_op *op, u32 max_io)
{
	u32 remaining = round_down(max_io, get_min_part_len(rq));
	struct scatterlist *sg = op->sg;

	op->cmd.len = remaining;
	for (op->nents = 1; sg->length < remaining; op->nents++) {
		remaining -= sg->length;
		sg = sg_next(sg);
	}
	sg->length = remaining;
	sg_mark_end(sg);
}

/* Completes the bytes of @op, and requeues the rest of @rq. In an RCU read section. */
void trs_complete_partial(struct request *rq, const struct trs_op *op)
{
	blk_update_request(rq, BLK_STS_OK, op->cmd.len);
	/* The next part is no retry. */
	rq->rq_flags &= ~RQF_DONTPREP;
	blk_mq_requeue_request(rq, true);
}
