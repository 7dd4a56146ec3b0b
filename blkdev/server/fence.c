// SPDX-License-Identifier: GPL-2.0-or-later
/*
 * Fenced writes. An op is submitted to the device only under its queue's lock, and only while its
 * path and its handle are valid. When either ends, its submitted writes are counted in
 * fenced_writes, and no other op is submitted until they have completed.
 */
#include "fence.h"
#include "queue.h"
#include "trace.h"

static void fence_op_if_required(struct trs_export *export, struct trs_op *op)
{
	struct trs_io_conditions conditions = trs_read_io_conditions(export, op);
	int count;

	if (to_io(op)->is_fenced || !trs_io_requires_fence(&conditions))
		return;
	to_io(op)->is_fenced = true;
	count = atomic_inc_return(&export->fenced_writes);
	trace_trs_write_fenced(export, op, count);
}

/* Call after a path or a handle has ended. */
void trs_fence_writes(struct trs_export *export)
{
	struct trs_op *op;
	int cpu;

	for_each_possible_cpu(cpu) {
		struct trs_export_queue *queue = per_cpu_ptr(export->queues, cpu);

		spin_lock_irq(&queue->lock);
		list_for_each_entry(op, &queue->running, node)
			fence_op_if_required(export, op);
		spin_unlock_irq(&queue->lock);
	}
}

void trs_end_fenced_write(struct trs_export *export, const struct trs_op *op)
{
	int count = atomic_dec_return(&export->fenced_writes);

	trace_trs_fenced_write_done(export, op, count);
	if (count)
		return;
	if (atomic_read(&export->cache.barrier_count))
		queue_work(trs_io_wq, &export->cache.flush_work);
	trs_queues_resume(export);
}
