// SPDX-License-Identifier: GPL-2.0-or-later
/* Ends an op that was submitted to a backend. */
#include "cache.h"
#include "completion.h"
#include "fence.h"
#include "queue.h"
#include "stats.h"

/* The caller is the queue's worker, or in an RCU read section, which the export outlives. */
void trs_complete_op(struct trs_op *op, int status)
{
	struct trs_io *io = to_io(op);
	struct trs_export_queue *queue = io->queue;
	unsigned long flags;

	if (io->is_volatile && !status)
		trs_flush_require(&queue->export->cache.tracker);
	else if (io->flush_number)
		status = trs_cache_complete_flush(queue->export, io->flush_number, status);
	spin_lock_irqsave(&queue->lock, flags);
	list_del(&op->node);
	trs_queue_wake_drainer(queue);
	spin_unlock_irqrestore(&queue->lock, flags);
	if (unlikely(io->is_fenced))
		trs_end_fenced_write(queue->export, op);
	trs_io_reply(op, status);
}

/* For an op that did not reach the storage. Such a flush does not count as a failed one. */
void trs_reject_op(struct trs_op *op, int status)
{
	to_io(op)->flush_number = 0;
	trs_complete_op(op, status);
}
