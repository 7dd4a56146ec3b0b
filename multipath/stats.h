/* SPDX-License-Identifier: GPL-2.0-or-later */
/* A path's statistics. A reset only moves a baseline, so the totals stay. */
#ifndef TRS_STATS_H
#define TRS_STATS_H

#include "../transport/counters.h"
#include "../transport/op.h"

struct trs_stats {
	struct trs_counters __percpu *counters;
	atomic64_t baseline[TRS_NR_COUNTERS];
};

static inline int trs_stats_init(struct trs_stats *stats)
{
	stats->counters = alloc_percpu(struct trs_counters);
	return stats->counters ? 0 : -ENOMEM;
}

static inline void trs_stats_free(struct trs_stats *stats)
{
	free_percpu(stats->counters);
}

static inline u64 trs_stats_get_total(const struct trs_stats *stats, enum trs_counter counter)
{
	u64 sum = 0;
	int cpu;

	for_each_possible_cpu(cpu)
		sum += READ_ONCE(per_cpu_ptr(stats->counters, cpu)->count[counter]);
	return sum;
}

static inline u64 trs_stats_read(const struct trs_stats *stats, enum trs_counter counter)
{
	/* The baseline first, so that a reset in between cannot make this negative. */
	u64 baseline = atomic64_read_acquire(&stats->baseline[counter]);

	return trs_stats_get_total(stats, counter) - baseline;
}

static inline void trs_stats_reset(struct trs_stats *stats, enum trs_counter counter)
{
	atomic64_set_release(&stats->baseline[counter], trs_stats_get_total(stats, counter));
}

/* A status that makes the client retry, and so is not an error. */
static inline bool trs_is_retry_status(int status)
{
	return status == -EAGAIN || status == -ESTALE || status == TRS_THROTTLED;
}

/* Counts a completed disk command in @count, which has TRS_NR_OP_COUNTERS elements. */
static inline void trs_count_op(u64 __percpu *count, const struct trs_op *op)
{
	if (unlikely(op->status)) {
		if (!trs_is_retry_status(op->status))
			this_cpu_inc(count[TRS_ERRORS]);
	} else if (op->cmd.code == TRS_READ) {
		this_cpu_inc(count[TRS_READS]);
		this_cpu_add(count[TRS_READ_BYTES], op->cmd.len);
	} else if (op->cmd.code == TRS_WRITE) {
		this_cpu_inc(count[TRS_WRITES]);
		this_cpu_add(count[TRS_WRITE_BYTES], op->cmd.len);
	} else {
		this_cpu_inc(count[TRS_OTHER_OPS]);
	}
}

static inline void trs_stats_count_op(struct trs_stats *stats, const struct trs_op *op)
{
	trs_count_op(stats->counters->count, op);
}

#endif
