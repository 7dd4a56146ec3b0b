/* SPDX-License-Identifier: GPL-2.0-or-later */
/*
 * Tracks whether a completed write may still be in a volatile cache.
 *
 * Flushes are numbered as they start. A write is durable once a flush that
 * started after its completion has succeeded. Between two flushes only the
 * first write stores to the tracker, so CPUs share its cache line.
 */
#ifndef TRS_FLUSH_TRACKER_H
#define TRS_FLUSH_TRACKER_H

#include <linux/atomic.h>

struct trs_flush_tracker {
	atomic64_t last_started;
	atomic64_t last_required;
	atomic64_t last_completed;
};

/* Returns whether @value was below @minimum. */
static inline bool trs_raise_atomic(atomic64_t *value, s64 minimum)
{
	s64 old = atomic64_read(value);

	while (old < minimum && !atomic64_try_cmpxchg(value, &old, minimum))
		;
	return old < minimum;
}

/* Returns the number to pass to trs_flush_complete(). */
static inline s64 trs_flush_start(struct trs_flush_tracker *tracker)
{
	return atomic64_inc_return(&tracker->last_started);
}

static inline void trs_flush_complete(struct trs_flush_tracker *tracker, s64 flush_number)
{
	trs_raise_atomic(&tracker->last_completed, flush_number);
}

/* Records a completed write. Returns whether it is the first since the last flush started. */
static inline bool trs_flush_require(struct trs_flush_tracker *tracker)
{
	return trs_raise_atomic(&tracker->last_required, atomic64_read(&tracker->last_started) + 1);
}

static inline bool trs_flush_is_required(const struct trs_flush_tracker *tracker)
{
	return atomic64_read(&tracker->last_required) > atomic64_read(&tracker->last_completed);
}

#endif
