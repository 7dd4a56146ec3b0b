/* SPDX-License-Identifier: GPL-2.0-or-later */
/*
 * The token buckets of max_iops and max_bandwidth. The server enforces an export's limits, and a
 * client paces its requests to them. Pure: also compiled in user space.
 *
 * A bucket is the time until which earlier requests have used its rate. A request starts once that
 * time has passed, whatever its size, and so a large one delays the requests after it.
 */
#ifndef TRS_BLKDEV_RATE_LIMIT_H
#define TRS_BLKDEV_RATE_LIMIT_H

#include <linux/compiler.h>
#include <linux/math64.h>
#include <linux/minmax.h>
#include <linux/time64.h>

#include "../transport/command.h"

/* The minimum wait, so that the requests which waited are sent and submitted in batches. */
#define TRS_THROTTLE_SLICE_NS	(20 * NSEC_PER_MSEC)
/* The unused time that a bucket keeps. The server's also covers a client's network jitter. */
#define TRS_CLIENT_BURST_NS	(60 * NSEC_PER_MSEC)
#define TRS_SERVER_BURST_NS	(100 * NSEC_PER_MSEC)
/* The random part of a client's pause after a rejection. The whole is below the server's burst. */
#define TRS_BACKOFF_JITTER_NS	(40 * NSEC_PER_MSEC)

/* Zero is unlimited. */
struct trs_rate_limits {
	u64 max_iops;
	u64 max_bandwidth;	/* bytes per second */
};

struct trs_rate_limiter {
	struct trs_rate_limits limits;
	bool is_enabled;	/* also read without the owner's lock */
	s64 burst_ns;
	s64 iops_used_until_ns;
	s64 bandwidth_used_until_ns;
};

enum trs_throttle_action {
	TRS_THROTTLE_START,
	TRS_THROTTLE_WAIT,
	TRS_THROTTLE_REJECT,
};

/* Clears the debt, so that a higher limit applies at once. */
static inline void trs_limiter_set_limits(struct trs_rate_limiter *limiter,
					  const struct trs_rate_limits *limits, s64 now_ns)
{
	if (limits->max_iops == limiter->limits.max_iops &&
	    limits->max_bandwidth == limiter->limits.max_bandwidth)
		return;
	limiter->limits = *limits;
	limiter->iops_used_until_ns = min(limiter->iops_used_until_ns, now_ns);
	limiter->bandwidth_used_until_ns = min(limiter->bandwidth_used_until_ns, now_ns);
	WRITE_ONCE(limiter->is_enabled, limits->max_iops || limits->max_bandwidth);
}

/* Returns 0 if a request may start, otherwise the time until the next check. */
static inline s64 trs_limiter_get_delay_ns(const struct trs_rate_limiter *limiter, s64 now_ns)
{
	s64 delay_ns = max(limiter->iops_used_until_ns, limiter->bandwidth_used_until_ns) - now_ns;

	return delay_ns > 0 ? max_t(s64, delay_ns, TRS_THROTTLE_SLICE_NS) : 0;
}

static inline void trs_bucket_charge(s64 *used_until_ns, u64 amount, u64 rate, s64 earliest_ns)
{
	if (rate)
		*used_until_ns = max(*used_until_ns, earliest_ns) +
				 div64_u64(amount * NSEC_PER_SEC, rate);
}

/* Every command is one I/O. Only reads and writes use bandwidth. */
static inline void trs_limiter_charge(struct trs_rate_limiter *limiter, u32 data_len, s64 now_ns)
{
	s64 earliest_ns = now_ns - limiter->burst_ns;

	trs_bucket_charge(&limiter->iops_used_until_ns, 1, limiter->limits.max_iops, earliest_ns);
	trs_bucket_charge(&limiter->bandwidth_used_until_ns, data_len,
			  limiter->limits.max_bandwidth, earliest_ns);
}

/* For a client whose request the server has rejected, since other clients use the export too. */
static inline void trs_limiter_back_off(struct trs_rate_limiter *limiter, u32 random, s64 now_ns)
{
	s64 resume_ns = now_ns + TRS_THROTTLE_SLICE_NS + random % (u32)TRS_BACKOFF_JITTER_NS;

	if (limiter->limits.max_iops)
		limiter->iops_used_until_ns = max(limiter->iops_used_until_ns, resume_ns);
	if (limiter->limits.max_bandwidth)
		limiter->bandwidth_used_until_ns = max(limiter->bandwidth_used_until_ns, resume_ns);
}

/**
 * trs_decide_throttle_action() - decide on a request that arrives at the server
 * @must_wait: the bucket is empty, or other requests are waiting
 * @is_paced: the client retries a request that is rejected with %TRS_THROTTLED
 * @client_waiting_count: the waiting requests of the same client
 *
 * A waiting request holds resources of its whole session, so a client that can retry gets only one.
 * That one guarantees its progress.
 *
 * Context: Any.
 * Return: The action.
 */
static inline enum trs_throttle_action trs_decide_throttle_action(bool must_wait, bool is_paced,
								  unsigned int client_waiting_count)
{
	if (!must_wait)
		return TRS_THROTTLE_START;
	return is_paced && client_waiting_count ? TRS_THROTTLE_REJECT : TRS_THROTTLE_WAIT;
}

static inline struct trs_wire_limits trs_encode_limits(const struct trs_rate_limits *limits)
{
	return (struct trs_wire_limits) {
		.max_iops = cpu_to_le32(limits->max_iops),
		.max_bandwidth_kib = cpu_to_le32((limits->max_bandwidth + 1023) >> 10),
	};
}

static inline struct trs_rate_limits trs_decode_limits(const struct trs_wire_limits *limits)
{
	return (struct trs_rate_limits) {
		.max_iops = le32_to_cpu(limits->max_iops),
		.max_bandwidth = (u64)le32_to_cpu(limits->max_bandwidth_kib) << 10,
	};
}

#endif
