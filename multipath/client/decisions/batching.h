/* SPDX-License-Identifier: GPL-2.0-or-later */
/*
 * When to send a batch. These functions are pure, and inline because they run for each request.
 *
 * Batches are self-clocking: while an earlier batch is unacknowledged, requests accumulate, and the
 * acknowledgment sends them.
 *
 * A burst of completions is usually followed by as many new requests, submitted one at a time. The
 * first of them waits for the others, for at most one round trip. Where acknowledgments are local,
 * and so delay nothing, it keeps waiting while each round trip brings another request.
 */
#ifndef TRS_CLIENT_DECISIONS_BATCHING_H
#define TRS_CLIENT_DECISIONS_BATCHING_H

#include <linux/jiffies.h>
#include <linux/minmax.h>
#include <linux/types.h>

/* The capacity of one message. */
#define TRS_BATCH_BYTES		(124 * 1024)
#define TRS_BATCH_REQUESTS	64
/* Maximum wait for the acknowledgment from a slow or failed path while other paths are up. */
#define TRS_BATCH_TIMEOUT	max(msecs_to_jiffies(8), 2UL)
/* The limits of that longer wait. The second lets the server work while the next batch forms. */
#define TRS_MAX_COALESCE_ROUND_TRIPS	8
#define TRS_MAX_COALESCED_REQUESTS	16

struct trs_batch {
	unsigned int count;
	u32 bytes;
	unsigned int unacked;	/* earlier batches */
	unsigned int expected;	/* requests expected after a burst of completions */
	unsigned long sent_at;	/* jiffies; the previous batch */
	u64 coalesce_deadline;	/* ns */
	u32 recheck_ns;		/* a round trip if acknowledgments are local, otherwise zero */
	unsigned int checked_count;	/* count at the previous check */
};

enum trs_batch_action {
	TRS_BATCH_NONE,		/* the batch is empty */
	TRS_BATCH_SEND,
	TRS_BATCH_WAIT_FOR_ACK,	/* or for TRS_BATCH_TIMEOUT, if another path is up */
	TRS_BATCH_COALESCE,	/* wait while trs_batch_continue_coalescing() allows it */
};

static inline bool trs_batch_has_space(const struct trs_batch *batch, u32 len)
{
	return batch->bytes + len <= TRS_BATCH_BYTES;
}

/* Returns whether @batch is now full, which it is if another request of @len would not fit. */
static inline bool trs_batch_add_request(struct trs_batch *batch, u32 len)
{
	batch->bytes += len;
	/* A flush follows a burst of writes singly, so do not delay a request without data. */
	if (!len)
		batch->expected = min(batch->expected, 1U);
	return ++batch->count == TRS_BATCH_REQUESTS || !trs_batch_has_space(batch, len);
}

/* For a request that was submitted, but will not join this batch. */
static inline void trs_batch_skip_request(struct trs_batch *batch)
{
	batch->expected -= min(batch->expected, 1U);
}

/* @window is the session's batch_window. */
static inline enum trs_batch_action trs_batch_decide(const struct trs_batch *batch,
						     unsigned int window)
{
	if (!batch->count)
		return TRS_BATCH_NONE;
	if (!window)
		return TRS_BATCH_SEND;
	if (batch->unacked >= window)
		return TRS_BATCH_WAIT_FOR_ACK;
	if (batch->recheck_ns && batch->count >= TRS_MAX_COALESCED_REQUESTS)
		return TRS_BATCH_SEND;
	return batch->count < batch->expected ? TRS_BATCH_COALESCE : TRS_BATCH_SEND;
}

/* Returns false once the wait is over. After coalesce_deadline it expects no more requests. */
static inline bool trs_batch_continue_coalescing(struct trs_batch *batch, u64 now_ns)
{
	bool has_stalled = batch->recheck_ns && batch->count == batch->checked_count;

	batch->checked_count = batch->count;
	if (now_ns < batch->coalesce_deadline)
		return !has_stalled;
	batch->expected = 0;
	return false;
}

/* When to call trs_batch_continue_coalescing() again. */
static inline u64 trs_batch_get_next_check(const struct trs_batch *batch, u64 now_ns)
{
	return batch->recheck_ns ? min(batch->coalesce_deadline, now_ns + batch->recheck_ns) :
				   batch->coalesce_deadline;
}

/* Empties @batch. @max_unacked is batch_window, or 0 if the protocol acknowledges nothing. */
static inline void trs_batch_record_send(struct trs_batch *batch, unsigned int max_unacked,
					 unsigned long now)
{
	batch->expected -= min(batch->expected, batch->count);
	batch->count = 0;
	batch->checked_count = 0;
	batch->bytes = 0;
	batch->sent_at = now;
	batch->unacked = min(batch->unacked + 1, max_unacked);
}

static inline void trs_batch_record_acks(struct trs_batch *batch, unsigned int count)
{
	batch->unacked -= min(batch->unacked, count);
}

/* Stops waiting for all acknowledgments if the previous batch is TRS_BATCH_TIMEOUT old. */
static inline void trs_batch_expire_acks(struct trs_batch *batch, unsigned long now)
{
	if (time_after_eq(now, batch->sent_at + TRS_BATCH_TIMEOUT))
		batch->unacked = 0;
}

/* A waiting request is not delayed further: only an empty batch gets a new deadline. */
static inline void trs_batch_record_completions(struct trs_batch *batch, unsigned int count,
						u32 round_trip_ns, bool has_local_acks, u64 now_ns)
{
	bool is_coalescing = now_ns < batch->coalesce_deadline;

	if (is_coalescing)
		batch->expected += count;
	else if (!batch->count)
		batch->expected = count;
	if (batch->count || (is_coalescing && !has_local_acks))
		return;
	batch->recheck_ns = has_local_acks ? round_trip_ns : 0;
	batch->coalesce_deadline = now_ns + (u64)round_trip_ns *
				   (has_local_acks ? TRS_MAX_COALESCE_ROUND_TRIPS : 1);
}

#endif
