// SPDX-License-Identifier: GPL-2.0-or-later
/* Two ends of a queue pair, whose messages arrive in order after random delays. */
#include "transport/rdma/native/credits.h"
#include "selftests/unit/unit.h"

#define RUN_COUNT	2000
#define EVENT_COUNT	400
/* Far more than the backlog of a run needs. */
#define MAX_DELIVERIES	100000

struct end {
	struct trs_credits credits;
	struct end *peer;
	bool is_server;
	bool has_small_pool;  /* cannot allocate the buffers of a larger window */
	unsigned int posted_receives;
	unsigned int pending_flags;
	unsigned int queued_count; /* descriptors to send */
	unsigned int received_count; /* descriptors */
	bool expects_pong;
	struct trs_message inbox[TRS_MAX_WINDOW];
	unsigned int inbox_head, inbox_tail;
};

static unsigned int count_in_flight(const struct end *end)
{
	return end->inbox_tail - end->inbox_head;
}

static void post_receives(struct end *end)
{
	while (trs_credits_need_receive(&end->credits)) {
		end->credits.ungranted++;
		end->posted_receives++;
	}
	assert(end->posted_receives <= TRS_MAX_WINDOW);
}

/* The order of the decisions is that of send_message() in transport/rdma/native/send.c. */
static bool send_message(struct end *end)
{
	struct trs_message message = { .flags = end->pending_flags };
	enum trs_send_permission permission;

	if (!end->queued_count && !end->pending_flags && !trs_credits_is_peer_low(&end->credits))
		return false;
	post_receives(end);
	permission = trs_credits_get_permission(&end->credits);
	if (permission == TRS_SEND_NOTHING)
		return false;
	if (permission == TRS_SEND_ANY && end->queued_count)
		message.nr_descriptors = 1 + random_below(end->queued_count < 3 ? 1 : 3);
	if (!message.nr_descriptors && !message.flags && !trs_credits_need_update(&end->credits))
		return false;
	message.credits = trs_credits_account_send(&end->credits);
	end->queued_count -= message.nr_descriptors;
	end->pending_flags = 0;
	/* No overrun: a receive is posted for every message in flight. */
	assert(count_in_flight(end->peer) < end->peer->posted_receives);
	end->peer->inbox[end->peer->inbox_tail++ % TRS_MAX_WINDOW] = message;
	return true;
}

static void flush_end(struct end *end)
{
	while (send_message(end))
		;
}

static void deliver_message(struct end *end)
{
	struct trs_message message = end->inbox[end->inbox_head++ % TRS_MAX_WINDOW];

	end->posted_receives--;
	assert(!trs_credits_account_receive(&end->credits, &message));
	end->received_count += message.nr_descriptors;
	if (end->is_server)
		end->queued_count += message.nr_descriptors;
	if (message.flags & TRS_HEADER_PING)
		end->pending_flags |= TRS_HEADER_PONG;
	if (message.flags & TRS_HEADER_PONG)
		end->expects_pong = false;
	if (message.nr_descriptors && trs_credits_is_peer_starved(&end->credits) &&
	    !end->has_small_pool)
		end->credits.window = trs_get_next_window(end->credits.window);
	flush_end(end);
}

static void connect_ends(struct end ends[2])
{
	for (unsigned int i = 0; i < 2; i++) {
		ends[i] = (struct end){ .credits.window = TRS_INITIAL_CREDITS,
					.peer = &ends[!i],
					.is_server = i };
		post_receives(&ends[i]);
		trs_credits_start(&ends[i].credits, i);
	}
}

static void send_ping(struct end *end)
{
	end->pending_flags |= TRS_HEADER_PING;
	end->expects_pong = true;
	flush_end(end);
}

static void run_periodic_work(struct end *end)
{
	if (trs_credits_reset_window(&end->credits))
		end->pending_flags |= TRS_HEADER_PING;
	if (end->pending_flags)
		flush_end(end);
}

static void submit_requests(struct end *client, unsigned int count)
{
	client->queued_count += count;
	flush_end(client);
}

/* Fails if the ends keep exchanging credit updates. */
static void deliver_all_messages(struct end ends[2])
{
	for (unsigned int i = 0; count_in_flight(&ends[0]) || count_in_flight(&ends[1]); i++) {
		struct end *end = &ends[random_below(2)];

		assert(i < MAX_DELIVERIES);
		if (count_in_flight(end))
			deliver_message(end);
	}
}

static void test_random_traffic(void)
{
	for (unsigned int run = 0; run < RUN_COUNT; run++) {
		unsigned int request_count = 1, load = 1 + random_below(12);
		struct end ends[2];

		connect_ends(ends);
		ends[0].has_small_pool = random_below(2);
		ends[1].has_small_pool = random_below(2);
		/* The login. Before it, a server has no credits. */
		submit_requests(&ends[0], 1);
		for (unsigned int i = random_below(EVENT_COUNT); i; i--) {
			unsigned int event = random_below(16), count = 1 + random_below(load);
			struct end *end = &ends[random_below(2)];

			if (event < 2) {
				request_count += count;
				submit_requests(&ends[0], count);
			} else if (event == 2 && !end->expects_pong) {
				send_ping(end);
			} else if (event == 3) {
				run_periodic_work(end);
			} else if (count_in_flight(end)) {
				deliver_message(end);
			}
		}
		deliver_all_messages(ends);
		/* No deadlock: with nothing in flight, nothing is left to send. */
		assert(ends[0].received_count == request_count);
		assert(!ends[0].expects_pong && !ends[1].expects_pong);
	}
}

static void test_window(void)
{
	struct end ends[2];

	connect_ends(ends);
	submit_requests(&ends[0], 1000);
	assert(count_in_flight(&ends[1]) == TRS_INITIAL_CREDITS - 1);
	assert(trs_get_next_window(4) == 8 && trs_get_next_window(8) == 16);
	assert(trs_get_next_window(16) == 16);
	ends[1].credits.window = TRS_MAX_WINDOW;
	deliver_all_messages(ends);
	assert(ends[1].posted_receives > TRS_INITIAL_CREDITS);
	for (unsigned int i = 0; i < TRS_MAX_WINDOW; i++) {
		run_periodic_work(&ends[1]);
		deliver_all_messages(ends);
	}
	assert(ends[1].posted_receives <= TRS_INITIAL_CREDITS);
}

static void test_violations(void)
{
	static const struct {
		unsigned int granted, available, nr_descriptors, grant;
		bool is_valid;
	} cases[] = {
		{ 0, 0, 0, 1, false }, { 1, 0, 0, 1, true },   { 1, 0, 1, 1, false },
		{ 2, 0, 1, 1, true },  { 2, 250, 0, 5, true }, { 2, 250, 0, 6, false },
	};

	for (size_t i = 0; i < ARRAY_SIZE(cases); i++) {
		struct trs_credits credits = { cases[i].available, cases[i].granted };
		struct trs_message message = { .nr_descriptors = cases[i].nr_descriptors,
					       .credits = cases[i].grant };
		bool is_valid = !trs_credits_account_receive(&credits, &message);

		assert(is_valid == cases[i].is_valid);
		assert(credits.granted == cases[i].granted - is_valid);
		assert(credits.available == cases[i].available + is_valid * cases[i].grant);
	}
}

static const struct test tests[] = {
	{ "random traffic never overruns a receive queue or deadlocks", test_random_traffic },
	{ "a window doubles up to 16, and pings shrink it to 4", test_window },
	{ "a message without a credit, or with too many, is rejected", test_violations },
	{}
};

REGISTER_SUITE("credits", tests);
