// SPDX-License-Identifier: GPL-2.0-or-later
/*
 * Enforces an export's max_iops and max_bandwidth, over all CPUs and clients.
 *
 * An op waits here before it joins queue->pending. It therefore has no payload buffer, no barrier
 * waits for it, and its path and handle are checked after the wait. throttle.lock precedes
 * queue->lock.
 */
#include "../../transport/handshake.h"
#include "fence.h"
#include "queue.h"
#include "stats.h"
#include "throttle.h"

/* The worker rejects such an op, so it need not wait or be charged. */
static bool is_stale(struct trs_export *export, struct trs_op *op)
{
	struct trs_io_conditions conditions = trs_read_io_conditions(export, op);

	return !conditions.is_path_live || !trs_io_has_valid_handle(&conditions) ||
	       trs_io_has_conflict(&conditions);
}

static void resume_op(struct trs_op *op)
{
	to_io(op)->client_stats->throttled_count--;
	trs_queue_add_op(to_io(op)->queue, op);
}

/* For an op that is attached to its queue. Takes @op, unless it returns TRS_THROTTLED. */
int trs_export_throttle_op(struct trs_export *export, struct trs_op *op)
{
	struct trs_client_stats *client = to_io(op)->client_stats;
	struct trs_throttle *throttle = &export->throttle;
	enum trs_throttle_action action;
	s64 now_ns = ktime_get_ns();
	unsigned long flags;

	spin_lock_irqsave(&throttle->lock, flags);
	action = trs_decide_throttle_action(trs_throttle_must_wait(throttle, now_ns),
					    trs_op_link(op)->features & TRS_FEATURE_THROTTLE,
					    client->throttled_count);
	if (action == TRS_THROTTLE_START) {
		trs_limiter_charge(&throttle->limiter, trs_get_data_len(&op->cmd), now_ns);
	} else if (is_stale(export, op)) {
		/* Under the lock, since trs_export_release_stale_ops() may have run already. */
		action = TRS_THROTTLE_START;
	} else if (action == TRS_THROTTLE_WAIT) {
		client->throttled_count++;
		trs_throttle_add_op(throttle, op, false, now_ns);
	}
	spin_unlock_irqrestore(&throttle->lock, flags);
	if (action == TRS_THROTTLE_START)
		trs_queue_add_op(to_io(op)->queue, op);
	return action == TRS_THROTTLE_REJECT ? TRS_THROTTLED : 0;
}

static void run_throttle_work(struct work_struct *work)
{
	struct trs_throttle *throttle = container_of(work, struct trs_throttle, work.work);
	s64 now_ns = ktime_get_ns();
	struct trs_op *op;

	spin_lock_irq(&throttle->lock);
	while ((op = trs_throttle_dequeue_op(throttle, now_ns)))
		resume_op(op);
	spin_unlock_irq(&throttle->lock);
}

/* Call after a path or a handle has ended. */
void trs_export_release_stale_ops(struct trs_export *export)
{
	struct trs_throttle *throttle = &export->throttle;
	struct trs_op *op, *next;

	spin_lock_irq(&throttle->lock);
	list_for_each_entry_safe(op, next, &throttle->waiting_ops, node) {
		if (is_stale(export, op)) {
			trs_throttle_remove_op(throttle, op);
			resume_op(op);
		}
	}
	spin_unlock_irq(&throttle->lock);
}

/**
 * trs_export_get_limits() - read an export's max_iops and max_bandwidth
 * @export: the export
 *
 * Context: Process context.
 * Return: The limits.
 */
struct trs_rate_limits trs_export_get_limits(struct trs_export *export)
{
	return trs_throttle_get_limits(&export->throttle);
}

/* Also for the ops that are waiting. The caller notifies the clients. */
void trs_export_apply_limits(struct trs_export *export, const struct trs_rate_limits *limits)
{
	spin_lock_irq(&export->throttle.lock);
	trs_throttle_set_limits(&export->throttle, limits, ktime_get_ns());
	spin_unlock_irq(&export->throttle.lock);
}

void trs_export_throttle_init(struct trs_export *export, const struct trs_rate_limits *limits)
{
	trs_throttle_init(&export->throttle, TRS_SERVER_BURST_NS, run_throttle_work);
	trs_export_apply_limits(export, limits);
}
