// SPDX-License-Identifier: GPL-2.0-or-later
#include "multipath/client/decisions/latency.h"
#include "selftests/unit/unit.h"

#define BEST_US		100
#define LIMIT_US	(2 * BEST_US + 2000)

static struct trs_latency latency;

/* Returns whether the path is slow afterwards. */
static bool run_interval(u32 min_us, u32 latest_us)
{
	trs_latency_add_sample(&latency, min_us, latest_us);
	trs_latency_end_interval(&latency, BEST_US);
	return trs_latency_is_slow(&latency);
}

static void test_slow_path(void)
{
	for (int interval = 1; interval <= 10; interval++)
		assert(run_interval(LIMIT_US + 1, LIMIT_US + 1) == (interval >= 3));
	assert(!run_interval(LIMIT_US, LIMIT_US));
}

static void test_interval_without_samples(void)
{
	run_interval(50000, 50000);
	for (int interval = 0; interval < 10; interval++)
		assert(!run_interval(0, 0));
	assert(latency.baseline_us == 50000 && latency.slow_interval_count == 1);
}

static void test_queueing_delay(void)
{
	for (int interval = 0; interval < 1000; interval++) {
		trs_latency_add_sample(&latency, 50000, 50000 + random_below(1000000));
		assert(!run_interval(1 + random_below(LIMIT_US), 50000));
	}
}

static void test_average(void)
{
	assert(!trs_latency_get_typical_us(&latency));
	trs_latency_add_sample(&latency, 100, 400);
	assert(trs_latency_get_typical_us(&latency) == 400);
	trs_latency_add_sample(&latency, 200, 800);
	assert(trs_latency_get_typical_us(&latency) == 500);
	assert(latency.baseline_us == 100);
}

static const struct test tests[] = {
	{ "a path is slow after 3 slow intervals, until a fast one", test_slow_path },
	{ "an interval without samples changes nothing", test_interval_without_samples },
	{ "one fast round trip in each interval keeps a path fast", test_queueing_delay },
	{ "a sample has a weight of 1/4 in the average", test_average },
	{ }
};

REGISTER_SUITE("latency", tests);
