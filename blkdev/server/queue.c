// SPDX-License-Identifier: GPL-2.0-or-later
/* An export's per-CPU queues, and the operations that visit all of them. */
#include "payload.h"
#include "queue.h"

/* For an op that is attached to @queue, and is in no list. */
void trs_queue_add_op(struct trs_export_queue *queue, struct trs_op *op)
{
	unsigned long flags;

	spin_lock_irqsave(&queue->lock, flags);
	trs_queue_add_op_locked(queue, op);
	spin_unlock_irqrestore(&queue->lock, flags);
}

/* Restarts the I/O that waited for fenced writes, a barrier or a flush. */
void trs_queues_resume(struct trs_export *export)
{
	int cpu;

	for_each_possible_cpu(cpu) {
		struct trs_export_queue *queue = per_cpu_ptr(export->queues, cpu);
		unsigned long flags;

		spin_lock_irqsave(&queue->lock, flags);
		list_splice_init(&queue->starved, &queue->pending);
		if (!list_empty(&queue->pending))
			trs_queue_schedule(queue);
		spin_unlock_irqrestore(&queue->lock, flags);
	}
	wake_up_all(&export->wait);
}

/**
 * trs_queues_count_blocked() - count the requests that wait for fenced writes or a barrier
 * @export: an export that is in sysfs
 *
 * Context: Process context.
 * Return: The number of requests.
 */
unsigned int trs_queues_count_blocked(struct trs_export *export)
{
	unsigned int request_count = 0;
	struct list_head *node;
	int cpu;

	for_each_possible_cpu(cpu) {
		struct trs_export_queue *queue = per_cpu_ptr(export->queues, cpu);

		spin_lock_irq(&queue->lock);
		list_for_each(node, &queue->pending)
			request_count += trs_export_blocks_io(export);
		spin_unlock_irq(&queue->lock);
	}
	return request_count;
}

bool trs_queues_have_volatile_writes(struct trs_export *export)
{
	struct trs_op *op;
	bool found = false;
	int cpu;

	for_each_possible_cpu(cpu) {
		struct trs_export_queue *queue = per_cpu_ptr(export->queues, cpu);

		spin_lock_irq(&queue->lock);
		list_for_each_entry(op, &queue->running, node)
			found |= to_io(op)->is_volatile;
		spin_unlock_irq(&queue->lock);
	}
	return found;
}

static bool has_running_ops(const struct trs_export_queue *queue)
{
	return !list_empty(&queue->running);
}

static bool has_allocated_ops(const struct trs_export_queue *queue)
{
	return queue->nr_ios;
}

/* From now on, trs_queue_wake_drainer() wakes the caller. */
static bool is_drained(struct trs_export_queue *queue,
		       bool (*is_busy)(const struct trs_export_queue *queue))
{
	bool result;

	spin_lock_irq(&queue->lock);
	queue->is_draining = true;
	result = !is_busy(queue);
	spin_unlock_irq(&queue->lock);
	return result;
}

/* No timeout, since a stalled device may hold an op indefinitely. */
static void drain_queues(struct trs_export *export,
			 bool (*is_busy)(const struct trs_export_queue *queue))
{
	int cpu;

	if (!export->queues)
		return;
	for_each_possible_cpu(cpu) {
		struct trs_export_queue *queue = per_cpu_ptr(export->queues, cpu);

		wait_event_idle(export->wait, is_drained(queue, is_busy));
		/* The worker may still be inside submit_bio() for a bio that has ended. */
		flush_work(&queue->work);
	}
}

/* For an export with no handle. Waits until none of its ops is in the device. */
void trs_queues_wait_for_running_ops(struct trs_export *export)
{
	drain_queues(export, has_running_ops);
}

/* For an export with no handle. Waits until all of its ops have been freed. */
void trs_queues_wait_for_all_ops(struct trs_export *export)
{
	drain_queues(export, has_allocated_ops);
}

int trs_queues_init(struct trs_export *export, work_func_t run_queue_work)
{
	int cpu, class;

	export->queues = alloc_percpu(struct trs_export_queue);
	if (!export->queues)
		return -ENOMEM;
	for_each_possible_cpu(cpu) {
		struct trs_export_queue *queue = per_cpu_ptr(export->queues, cpu);

		spin_lock_init(&queue->lock);
		queue->export = export;
		queue->cpu = cpu;
		INIT_WORK(&queue->work, run_queue_work);
		INIT_LIST_HEAD(&queue->pending);
		INIT_LIST_HEAD(&queue->starved);
		INIT_LIST_HEAD(&queue->running);
		INIT_LIST_HEAD(&queue->completed);
		for (class = 0; class < TRS_PAYLOAD_CLASSES; class++)
			INIT_LIST_HEAD(&queue->cache[class]);
	}
	return bioset_init(&export->bios, BIO_POOL_SIZE, 0, BIOSET_NEED_BVECS);
}

void trs_queues_exit(struct trs_export *export)
{
	int cpu;

	if (!export->queues)
		return;
	synchronize_rcu_expedited();
	cancel_delayed_work_sync(&export->throttle.work);
	for_each_possible_cpu(cpu)
		cancel_work_sync(&per_cpu_ptr(export->queues, cpu)->work);
	trs_payloads_trim(export, true);
	bioset_exit(&export->bios);
	free_percpu(export->queues);
}
