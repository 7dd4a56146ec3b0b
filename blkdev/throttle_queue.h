/* SPDX-License-Identifier: GPL-2.0-or-later */
/*
 * The ops of a disk or an export that wait for its rate limits, in FIFO order. The caller holds the
 * lock, except for trs_throttle_init(), trs_throttle_is_enabled() and trs_throttle_get_limits().
 */
#ifndef TRS_BLKDEV_THROTTLE_QUEUE_H
#define TRS_BLKDEV_THROTTLE_QUEUE_H

#include <linux/spinlock.h>
#include <linux/workqueue.h>

#include "../transport/op.h"
#include "../transport/transport.h"
#include "rate_limit.h"

/* The timer wheel delays a longer timeout by more than a bucket's burst. */
#define TRS_MAX_THROTTLE_TIMEOUT	(HZ / 4UL)

struct trs_throttle {
	spinlock_t lock;		/* all below */
	struct trs_rate_limiter limiter;
	struct list_head waiting_ops;
	unsigned int waiting_count;	/* also read without the lock */
	struct delayed_work work;	/* pending or running while an op waits */
};

static inline void trs_throttle_init(struct trs_throttle *throttle, s64 burst_ns, work_func_t work)
{
	spin_lock_init(&throttle->lock);
	throttle->limiter.burst_ns = burst_ns;
	INIT_LIST_HEAD(&throttle->waiting_ops);
	INIT_DELAYED_WORK(&throttle->work, work);
}

static inline bool trs_throttle_is_enabled(const struct trs_throttle *throttle)
{
	return READ_ONCE(throttle->limiter.is_enabled);
}

static inline struct trs_rate_limits trs_throttle_get_limits(struct trs_throttle *throttle)
{
	struct trs_rate_limits limits;

	spin_lock_irq(&throttle->lock);
	limits = throttle->limiter.limits;
	spin_unlock_irq(&throttle->lock);
	return limits;
}

/* Does nothing if no op waits. */
static inline void trs_throttle_schedule(struct trs_throttle *throttle, s64 now_ns)
{
	s64 delay_ns = trs_limiter_get_delay_ns(&throttle->limiter, now_ns);

	lockdep_assert_held(&throttle->lock);
	if (throttle->waiting_count)
		mod_delayed_work(trs_io_wq, &throttle->work,
				 min(nsecs_to_jiffies(delay_ns), TRS_MAX_THROTTLE_TIMEOUT));
}

static inline void trs_throttle_set_limits(struct trs_throttle *throttle,
					   const struct trs_rate_limits *limits, s64 now_ns)
{
	trs_limiter_set_limits(&throttle->limiter, limits, now_ns);
	trs_throttle_schedule(throttle, now_ns);
}

static inline bool trs_throttle_must_wait(const struct trs_throttle *throttle, s64 now_ns)
{
	return throttle->waiting_count || trs_limiter_get_delay_ns(&throttle->limiter, now_ns);
}

static inline void trs_throttle_add_op(struct trs_throttle *throttle, struct trs_op *op,
				       bool at_head, s64 now_ns)
{
	list_add(&op->node, at_head ? &throttle->waiting_ops : throttle->waiting_ops.prev);
	WRITE_ONCE(throttle->waiting_count, throttle->waiting_count + 1);
	if (throttle->waiting_count == 1)
		trs_throttle_schedule(throttle, now_ns);
}

static inline void trs_throttle_remove_op(struct trs_throttle *throttle, struct trs_op *op)
{
	lockdep_assert_held(&throttle->lock);
	list_del(&op->node);
	WRITE_ONCE(throttle->waiting_count, throttle->waiting_count - 1);
}

/* Charges and removes the first op if it may start. Otherwise schedules the work for it. */
static inline struct trs_op *trs_throttle_dequeue_op(struct trs_throttle *throttle, s64 now_ns)
{
	struct trs_op *op = list_first_entry_or_null(&throttle->waiting_ops, struct trs_op, node);

	if (!op || trs_limiter_get_delay_ns(&throttle->limiter, now_ns)) {
		trs_throttle_schedule(throttle, now_ns);
		return NULL;
	}
	trs_limiter_charge(&throttle->limiter, trs_get_data_len(&op->cmd), now_ns);
	trs_throttle_remove_op(throttle, op);
	return op;
}

#endif
