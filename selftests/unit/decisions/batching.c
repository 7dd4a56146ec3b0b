// SPDX-License-Identifier: GPL-2.0-or-later
#include "multipath/client/decisions/batching.h"
#include "selftests/unit/unit.h"
#include "transport/constants.h"

#define ROUND_TRIP_NS	50000
#define NS_PER_JIFFY	(1000000000 / HZ)

/* A submit queue, driven as multipath/client/batch.c does. */
static struct trs_batch batch;
static unsigned int window = 1;
static bool has_local_acks;
static bool is_coalescing;		/* the timer is queued */
static u64 timer_expiry_ns;
static u64 now_ns = 1;

/* What the submitter and the link have seen. */
static unsigned int waiting_count, waiting_bytes, pending_acks, message_count;

/* Wraps around 4 ms after the start. */
static unsigned long get_jiffies(void)
{
	return now_ns / NS_PER_JIFFY - 1;
}

static void send_batch(void)
{
	if (!waiting_count)
		return;
	assert(batch.count == waiting_count && waiting_count <= TRS_BATCH_REQUESTS);
	assert(waiting_bytes <= TRS_BATCH_BYTES || waiting_count == 1);
	trs_batch_record_send(&batch, window, get_jiffies());
	waiting_count = 0;
	waiting_bytes = 0;
	is_coalescing = false;
	pending_acks++;
	message_count++;
}

static void send_batch_if_due(void)
{
	enum trs_batch_action action = trs_batch_decide(&batch, window);

	if (action == TRS_BATCH_COALESCE && is_coalescing)
		return;
	if (action == TRS_BATCH_COALESCE && trs_batch_continue_coalescing(&batch, now_ns)) {
		is_coalescing = true;
		timer_expiry_ns = trs_batch_get_next_check(&batch, now_ns);
	} else if (action == TRS_BATCH_COALESCE || action == TRS_BATCH_SEND) {
		send_batch();
	}
}

static void submit_requests(unsigned int count, u32 len)
{
	while (count--) {
		if (!trs_batch_has_space(&batch, len))
			send_batch();
		waiting_count++;
		waiting_bytes += len;
		if (trs_batch_add_request(&batch, len))
			send_batch();
		else
			send_batch_if_due();
	}
}

static void acknowledge_batch(void)
{
	pending_acks--;
	trs_batch_record_acks(&batch, 1);
	send_batch_if_due();
}

static void complete_requests(unsigned int count)
{
	trs_batch_record_completions(&batch, count, ROUND_TRIP_NS, has_local_acks, now_ns);
}

static void advance_clock(u64 ns)
{
	now_ns += ns;
	if (is_coalescing && now_ns >= timer_expiry_ns) {
		is_coalescing = false;
		send_batch_if_due();
	}
}

static void run_batch_timeout(void)
{
	trs_batch_expire_acks(&batch, get_jiffies());
	send_batch_if_due();
}

static void test_self_clocking(void)
{
	submit_requests(1, 4096);
	assert(message_count == 1);
	submit_requests(10, 4096);
	assert(message_count == 1);
	acknowledge_batch();
	assert(message_count == 2 && !waiting_count);
}

static void test_window(void)
{
	window = 3;
	submit_requests(5, 4096);
	assert(message_count == 3 && waiting_count == 2);
	acknowledge_batch();
	window = 0;
	complete_requests(8);
	submit_requests(5, 4096);
	assert(message_count == 9 && !waiting_count);
}

static void test_full_batch(void)
{
	submit_requests(1 + 63, 512);
	assert(message_count == 1);
	submit_requests(1, 512);
	assert(message_count == 2);
	submit_requests(31, 4096);
	assert(message_count == 3 && !waiting_count);
	submit_requests(1, 512);
	submit_requests(1, TRS_MAX_IO);
	assert(message_count == 5 && !waiting_count);
}

static void test_batch_timeout(void)
{
	submit_requests(2, 4096);
	for (int ms = 0; ms < 8; ms++) {
		run_batch_timeout();
		assert(waiting_count == 1);
		advance_clock(1000000);
	}
	run_batch_timeout();
	assert(!waiting_count);
}

static void test_coalescing(void)
{
	complete_requests(3);
	complete_requests(1);
	submit_requests(3, 4096);
	assert(!message_count);
	submit_requests(1, 4096);
	assert(message_count == 1 && !waiting_count);
}

static void test_coalesce_deadline(void)
{
	complete_requests(4);
	submit_requests(1, 4096);
	advance_clock(ROUND_TRIP_NS - 1);
	complete_requests(4);
	assert(!message_count);
	advance_clock(1);
	assert(message_count == 1 && !batch.expected);
}

static void test_slow_submitter(void)
{
	has_local_acks = true;
	complete_requests(32);
	for (int round_trip = 1; round_trip <= TRS_MAX_COALESCE_ROUND_TRIPS; round_trip++) {
		assert(!message_count);
		submit_requests(round_trip == 1 ? 2 : 1, 4096);
		advance_clock(ROUND_TRIP_NS);
	}
	assert(message_count == 1 && !waiting_count && !batch.expected);
}

static void test_single_request(void)
{
	has_local_acks = true;
	complete_requests(32);
	submit_requests(1, 4096);
	advance_clock(ROUND_TRIP_NS);
	assert(message_count == 1);
	acknowledge_batch();
	submit_requests(TRS_MAX_COALESCED_REQUESTS - 1, 4096);
	assert(message_count == 1);
	submit_requests(1, 4096);
	assert(message_count == 2 && !waiting_count);
}

static void test_flush(void)
{
	complete_requests(8);
	submit_requests(1, 0);
	assert(message_count == 1);
}

static void run_random_event(void)
{
	static const u32 lengths[] = { 0, 512, 512, 4096, 4096, 65536, TRS_MAX_IO };

	switch (random_below(8)) {
	case 0:
	case 1:
		submit_requests(1 + random_below(4), lengths[random_below(ARRAY_SIZE(lengths))]);
		break;
	case 2:
		complete_requests(1 + random_below(16));
		break;
	case 3:
		advance_clock(random_below(random_below(8) ? ROUND_TRIP_NS : 3 * NS_PER_JIFFY));
		break;
	case 4:
		run_batch_timeout();
		break;
	default:
		if (pending_acks)
			acknowledge_batch();
	}
}

static void test_random_events(void)
{
	for (int round = 0; round < 1000; round++) {
		u64 max_wait_ns = ROUND_TRIP_NS;

		window = random_below(4);
		has_local_acks = round >= 500;
		if (has_local_acks)
			max_wait_ns *= TRS_MAX_COALESCE_ROUND_TRIPS;
		for (int event = 0; event < 200; event++) {
			run_random_event();
			assert(!waiting_count || pending_acks || is_coalescing);
			assert(batch.unacked <= pending_acks);
			assert(!is_coalescing || timer_expiry_ns <= now_ns + ROUND_TRIP_NS);
			assert(batch.coalesce_deadline <= now_ns + max_wait_ns);
		}
		advance_clock(max_wait_ns);
		while (pending_acks)
			acknowledge_batch();
		assert(!waiting_count && !batch.count);
	}
}

static const struct test tests[] = {
	{ "requests accumulate until the acknowledgment", test_self_clocking },
	{ "batch_window limits unacknowledged batches, and 0 sends at once", test_window },
	{ "a full batch does not wait", test_full_batch },
	{ "the wait for an acknowledgment ends after 8 ms", test_batch_timeout },
	{ "a batch waits for as many requests as have completed", test_coalescing },
	{ "coalescing ends after one round trip", test_coalesce_deadline },
	{ "with local acknowledgments it lasts while requests arrive", test_slow_submitter },
	{ "a single request still waits one round trip, and 16 do not wait", test_single_request },
	{ "a flush is not coalesced", test_flush },
	{ "each request is sent once, and waits only for a pending event", test_random_events },
	{ }
};

REGISTER_SUITE("batching", tests);
