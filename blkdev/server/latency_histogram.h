/* SPDX-License-Identifier: GPL-2.0-or-later */
/* The buckets of a latency histogram. Pure: also compiled in user space. */
#ifndef TRS_BLKDEV_SERVER_LATENCY_HISTOGRAM_H
#define TRS_BLKDEV_SERVER_LATENCY_HISTOGRAM_H

#include <linux/bitops.h>
#include <linux/math64.h>
#include <linux/minmax.h>
#include <linux/time64.h>

#define TRS_NR_LATENCY_BUCKETS	20
#define TRS_FIRST_BUCKET_US	16

/* The inclusive upper bound of any bucket but the last, which has none. */
static inline unsigned int trs_get_bucket_bound_us(unsigned int bucket)
{
	return TRS_FIRST_BUCKET_US << bucket;
}

static inline unsigned int trs_get_latency_bucket(u64 latency_ns)
{
	u64 units = div_u64(latency_ns - !!latency_ns, TRS_FIRST_BUCKET_US * NSEC_PER_USEC);

	return min_t(unsigned int, fls64(units), TRS_NR_LATENCY_BUCKETS - 1);
}

#endif
