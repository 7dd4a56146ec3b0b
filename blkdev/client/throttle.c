// SPDX-License-Identifier: GPL-2.0-or-later
/*
 * Paces a disk's requests to its export's limits. The excess waits here, where it holds only the
 * disk's own tags. In the server it would hold buffers and memory regions of the whole session, and
 * distort its paths' load and latency. In blk-mq it would merge, and so exceed max_iops.
 */
#include <linux/random.h>

#include "throttle.h"

/* Returns true if @op now waits. Only the code and the length of its command must be set. */
bool trs_disk_throttle_op(struct trs_disk *disk, struct trs_op *op, bool is_retry)
{
	struct trs_throttle *throttle = &disk->throttle;
	s64 now_ns = ktime_get_ns();
	unsigned long flags;
	bool must_wait;

	spin_lock_irqsave(&throttle->lock, flags);
	must_wait = trs_throttle_must_wait(throttle, now_ns);
	if (must_wait)
		trs_throttle_add_op(throttle, op, is_retry, now_ns);
	else
		trs_limiter_charge(&throttle->limiter, trs_get_data_len(&op->cmd), now_ns);
	spin_unlock_irqrestore(&throttle->lock, flags);
	return must_wait;
}

/* Moves to @ops those that may start, or with @dequeue_all every op, uncharged. */
void trs_disk_dequeue_throttled_ops(struct trs_disk *disk, bool dequeue_all, struct list_head *ops)
{
	struct trs_throttle *throttle = &disk->throttle;
	s64 now_ns = ktime_get_ns();
	struct trs_op *op;

	spin_lock_irq(&throttle->lock);
	if (dequeue_all) {
		list_splice_init(&throttle->waiting_ops, ops);
		WRITE_ONCE(throttle->waiting_count, 0);
	}
	while ((op = trs_throttle_dequeue_op(throttle, now_ns)))
		list_add_tail(&op->node, ops);
	spin_unlock_irq(&throttle->lock);
}

/* After a response with TRS_THROTTLED. Does not sleep. */
void trs_disk_back_off(struct trs_disk *disk)
{
	u32 random = get_random_u32();
	unsigned long flags;

	spin_lock_irqsave(&disk->throttle.lock, flags);
	trs_limiter_back_off(&disk->throttle.limiter, random, ktime_get_ns());
	spin_unlock_irqrestore(&disk->throttle.lock, flags);
}

void trs_disk_set_limits(struct trs_disk *disk, const struct trs_wire_limits *wire_limits)
{
	struct trs_rate_limits limits = trs_decode_limits(wire_limits);

	spin_lock_irq(&disk->throttle.lock);
	trs_throttle_set_limits(&disk->throttle, &limits, ktime_get_ns());
	spin_unlock_irq(&disk->throttle.lock);
}

/**
 * trs_disk_get_limits() - read the limits that a disk's server last reported
 * @disk: the disk
 *
 * Context: Process context.
 * Return: The limits.
 */
struct trs_rate_limits trs_disk_get_limits(struct trs_disk *disk)
{
	return trs_throttle_get_limits(&disk->throttle);
}
