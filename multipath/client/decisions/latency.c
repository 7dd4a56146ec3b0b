// SPDX-License-Identifier: GPL-2.0-or-later
/* Latency estimates, and detection of slow paths. Pure: also compiled in user space. */
#include <linux/minmax.h>

#include "latency.h"

#define SLOW_MARGIN_US		2000
#define SLOW_INTERVAL_THRESHOLD	3

/* For the round trips since the previous call. @min_us is 0 if there were none. */
void trs_latency_add_sample(struct trs_latency *latency, u32 min_us, u32 latest_us)
{
	if (!min_us)
		return;
	latency->min_us = min_not_zero(latency->min_us, min_us);
	latency->baseline_us = min_not_zero(latency->baseline_us, min_us);
	latency->average_us = latency->average_us ?
		latency->average_us - latency->average_us / 4 + latest_us / 4 : latest_us;
}

static u32 get_next_baseline_us(const struct trs_latency *latency)
{
	return latency->min_us ?: latency->baseline_us;
}

/* Returns 0 until there is a sample. */
u32 trs_latency_get_typical_us(const struct trs_latency *latency)
{
	return max(latency->average_us, get_next_baseline_us(latency));
}

/* An interval is slow if its minimum far exceeds @best_us, the best path's typical latency. */
void trs_latency_end_interval(struct trs_latency *latency, u32 best_us)
{
	latency->baseline_us = get_next_baseline_us(latency);
	if (latency->baseline_us <= 2ULL * best_us + SLOW_MARGIN_US)
		latency->slow_interval_count = 0;
	else if (latency->min_us && !trs_latency_is_slow(latency))
		latency->slow_interval_count++;
	latency->min_us = 0;
}

bool trs_latency_is_slow(const struct trs_latency *latency)
{
	return latency->slow_interval_count == SLOW_INTERVAL_THRESHOLD;
}
