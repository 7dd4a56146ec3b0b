/* SPDX-License-Identifier: GPL-2.0-or-later */
#ifndef TRS_CLIENT_DECISIONS_LATENCY_H
#define TRS_CLIENT_DECISIONS_LATENCY_H

#include <linux/types.h>

#define TRS_LATENCY_INTERVAL_MS	250

/* A path's round-trip times. Each is 0 until there is a sample. */
struct trs_latency {
	u32 average_us;
	u32 min_us;				/* in this interval */
	u32 baseline_us;			/* the minimum of this and the last interval */
	unsigned int slow_interval_count;	/* consecutive */
};

void trs_latency_add_sample(struct trs_latency *latency, u32 min_us, u32 latest_us);
u32 trs_latency_get_typical_us(const struct trs_latency *latency);
void trs_latency_end_interval(struct trs_latency *latency, u32 best_us);
bool trs_latency_is_slow(const struct trs_latency *latency);

#endif
