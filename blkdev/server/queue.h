/* SPDX-License-Identifier: GPL-2.0-or-later */
#ifndef TRS_BLKDEV_SERVER_QUEUE_H
#define TRS_BLKDEV_SERVER_QUEUE_H

#include "types.h"

void trs_queue_add_op(struct trs_export_queue *queue, struct trs_op *op);
void trs_queues_resume(struct trs_export *export);
unsigned int trs_queues_count_blocked(struct trs_export *export);
bool trs_queues_have_volatile_writes(struct trs_export *export);
void trs_queues_wait_for_running_ops(struct trs_export *export);
void trs_queues_wait_for_all_ops(struct trs_export *export);
int trs_queues_init(struct trs_export *export, work_func_t run_queue_work);
void trs_queues_exit(struct trs_export *export);

static inline void trs_queue_schedule(struct trs_export_queue *queue)
{
	queue_work_on(queue->cpu, queue->export->io_wq, &queue->work);
}

static inline void trs_queue_add_op_locked(struct trs_export_queue *queue, struct trs_op *op)
{
	lockdep_assert_held(&queue->lock);
	if (list_empty(&queue->pending))
		trs_queue_schedule(queue);
	list_add_tail(&op->node, &queue->pending);
}

/* Call after an op has left queue->running or has been freed. */
static inline void trs_queue_wake_drainer(struct trs_export_queue *queue)
{
	lockdep_assert_held(&queue->lock);
	if (unlikely(queue->is_draining))
		wake_up_all(&queue->export->wait);
}

#endif
