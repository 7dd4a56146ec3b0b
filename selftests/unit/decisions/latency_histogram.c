// SPDX-License-Identifier: GPL-2.0-or-later
#include "blkdev/server/latency_histogram.h"
#include "selftests/unit/unit.h"

static void test_bounds(void)
{
	assert(trs_get_latency_bucket(0) == 0);
	for (unsigned int bucket = 0; bucket < TRS_NR_LATENCY_BUCKETS - 1; bucket++) {
		u64 bound_ns = trs_get_bucket_bound_us(bucket) * NSEC_PER_USEC;

		assert(trs_get_latency_bucket(bound_ns) == bucket);
		assert(trs_get_latency_bucket(bound_ns + 1) == bucket + 1);
	}
	assert(trs_get_latency_bucket(~0ULL) == TRS_NR_LATENCY_BUCKETS - 1);
}

static const struct test tests[] = {
	{ "each bound is inclusive, and the last bucket has none", test_bounds },
	{ }
};

REGISTER_SUITE("latency_histogram", tests);
