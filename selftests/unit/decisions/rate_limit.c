// SPDX-License-Identifier: GPL-2.0-or-later
#include "blkdev/rate_limit.h"
#include "selftests/unit/unit.h"

#define MAX_CLIENTS	64
#define START_NS	NSEC_PER_SEC
#define TICK_NS		(4 * NSEC_PER_MSEC)
#define MIB		(1 << 20)

/* A client whose queue is never empty. Its requests arrive at once. */
struct client {
	struct trs_rate_limiter limiter;
	s64 wake_ns;
	unsigned int waiting_count;
	unsigned int started_count, rejected_count;
};

static struct client clients[MAX_CLIENTS];

static struct {
	struct trs_rate_limiter limiter;
	struct client *waiting[MAX_CLIENTS];
	unsigned int head, waiting_count;
	s64 wake_ns;
} server;

/* A timer is late by up to two ticks. */
static s64 get_wake_time(s64 now_ns, s64 delay_ns)
{
	return now_ns + delay_ns + random_below(2 * TICK_NS);
}

static void receive_request(struct client *client, u32 len, s64 now_ns)
{
	s64 delay_ns = trs_limiter_get_delay_ns(&server.limiter, now_ns);

	switch (trs_decide_throttle_action(server.waiting_count || delay_ns, true,
					   client->waiting_count)) {
	case TRS_THROTTLE_START:
		trs_limiter_charge(&server.limiter, len, now_ns);
		client->started_count++;
		break;
	case TRS_THROTTLE_WAIT:
		if (!server.waiting_count)
			server.wake_ns = get_wake_time(now_ns, delay_ns);
		server.waiting[(server.head + server.waiting_count++) % MAX_CLIENTS] = client;
		client->waiting_count++;
		break;
	case TRS_THROTTLE_REJECT:
		client->rejected_count++;
		trs_limiter_back_off(&client->limiter, random(), now_ns);
		break;
	}
}

static void run_server_timer(u32 len, s64 now_ns)
{
	while (server.waiting_count && !trs_limiter_get_delay_ns(&server.limiter, now_ns)) {
		struct client *client = server.waiting[server.head++ % MAX_CLIENTS];

		trs_limiter_charge(&server.limiter, len, now_ns);
		server.waiting_count--;
		client->waiting_count--;
		client->started_count++;
	}
	server.wake_ns = get_wake_time(now_ns, trs_limiter_get_delay_ns(&server.limiter, now_ns));
}

static void run_client_timer(struct client *client, u32 len, s64 now_ns)
{
	unsigned int batch_size = 0;

	for (; !trs_limiter_get_delay_ns(&client->limiter, now_ns); batch_size++)
		trs_limiter_charge(&client->limiter, len, now_ns);
	client->wake_ns = get_wake_time(now_ns, trs_limiter_get_delay_ns(&client->limiter, now_ns));
	while (batch_size--)
		receive_request(client, len, now_ns);
}

/* Returns the requests per second that the server started. */
static double simulate(struct trs_rate_limits limits, u32 len, int client_count, int seconds)
{
	struct trs_wire_limits wire_limits = trs_encode_limits(&limits);
	struct trs_rate_limits client_limits = trs_decode_limits(&wire_limits);
	double started_count = 0;

	memset(&server, 0, sizeof(server));
	server.limiter.burst_ns = TRS_SERVER_BURST_NS;
	trs_limiter_set_limits(&server.limiter, &limits, START_NS);
	for (int i = 0; i < client_count; i++) {
		clients[i] = (struct client){ .limiter.burst_ns = TRS_CLIENT_BURST_NS };
		trs_limiter_set_limits(&clients[i].limiter, &client_limits, START_NS);
	}
	for (s64 now = START_NS; now < START_NS + seconds * NSEC_PER_SEC; now += NSEC_PER_MSEC) {
		if (server.waiting_count && now >= server.wake_ns)
			run_server_timer(len, now);
		for (int i = 0; i < client_count; i++)
			if (now >= clients[i].wake_ns)
				run_client_timer(&clients[i], len, now);
	}
	for (int i = 0; i < client_count; i++)
		started_count += clients[i].started_count;
	return started_count / seconds;
}

static bool is_within_5_percent(double value, double expected)
{
	return value > 0.95 * expected && value < 1.05 * expected;
}

static void test_one_client(void)
{
	for (u64 max_iops = 3; max_iops < 1000000; max_iops *= 7) {
		assert(is_within_5_percent(simulate((struct trs_rate_limits){ max_iops }, 4096, 1,
						    10), max_iops));
		assert(!clients[0].rejected_count);
	}
}

static void test_stricter_limit(void)
{
	struct trs_rate_limits limits = { .max_iops = 1000, .max_bandwidth = 10 * MIB };

	assert(is_within_5_percent(simulate(limits, 4096, 1, 10), 1000));
	assert(is_within_5_percent(simulate(limits, 65536, 1, 10), 160));
	assert(is_within_5_percent(simulate(limits, MIB, 1, 10), 10));
	assert(is_within_5_percent(simulate(limits, 0, 1, 10), 1000));
}

static void test_several_clients(void)
{
	for (int client_count = 2; client_count <= MAX_CLIENTS; client_count *= 2) {
		for (u64 max_iops = 10; max_iops <= 10000; max_iops *= 10) {
			struct trs_rate_limits limits = { max_iops };

			assert(is_within_5_percent(simulate(limits, 4096, client_count, 20),
						   max_iops));
			for (int i = 0; i < client_count; i++)
				assert(clients[i].started_count >= 10 * max_iops / client_count);
		}
	}
}

static void test_idle_time(void)
{
	struct trs_rate_limiter limiter = { .burst_ns = TRS_SERVER_BURST_NS };
	s64 now_ns = 3600 * NSEC_PER_SEC;
	int count = 0;

	trs_limiter_set_limits(&limiter, &(struct trs_rate_limits){ 1000 }, START_NS);
	for (; !trs_limiter_get_delay_ns(&limiter, now_ns); count++)
		trs_limiter_charge(&limiter, 4096, now_ns);
	assert(count == 101);
}

static void test_change(void)
{
	struct trs_rate_limits limits = { .max_bandwidth = 4096 };
	struct trs_rate_limiter limiter = {};

	trs_limiter_set_limits(&limiter, &limits, START_NS);
	trs_limiter_charge(&limiter, MIB, START_NS);
	trs_limiter_set_limits(&limiter, &limits, START_NS);
	assert(trs_limiter_get_delay_ns(&limiter, START_NS) == 256 * NSEC_PER_SEC);
	limits.max_bandwidth = 0;
	trs_limiter_set_limits(&limiter, &limits, START_NS);
	assert(!limiter.is_enabled && !trs_limiter_get_delay_ns(&limiter, START_NS));
	trs_limiter_back_off(&limiter, 1, START_NS);
	assert(!trs_limiter_get_delay_ns(&limiter, START_NS));
}

static void test_older_client(void)
{
	assert(trs_decide_throttle_action(true, false, 1000) == TRS_THROTTLE_WAIT);
}

static void test_wire_format(void)
{
	struct trs_rate_limits limits = { TRS_MAX_IOPS, TRS_MAX_BANDWIDTH - 1 };
	struct trs_wire_limits wire_limits = trs_encode_limits(&limits);
	struct trs_rate_limiter limiter = {};

	limits = trs_decode_limits(&wire_limits);
	assert(limits.max_iops == TRS_MAX_IOPS && limits.max_bandwidth == TRS_MAX_BANDWIDTH);
	for (int round = 0; round < 10000; round++) {
		random_bytes(&wire_limits, sizeof(wire_limits));
		wire_limits.max_bandwidth_kib >>= round % 32;
		limits = trs_decode_limits(&wire_limits);
		trs_limiter_set_limits(&limiter, &limits, START_NS);
		trs_limiter_charge(&limiter, TRS_MAX_IO, START_NS);
		assert(trs_limiter_get_delay_ns(&limiter, START_NS) <= 2048 * NSEC_PER_SEC);
	}
}

static const struct test tests[] = {
	{ "one client reaches any limit, and is never rejected", test_one_client },
	{ "the stricter limit applies; a command with no data is one I/O", test_stricter_limit },
	{ "up to 64 clients share the limit, each with half of an equal share or more",
	  test_several_clients },
	{ "idle time allows a burst of 100 ms", test_idle_time },
	{ "only a different limit clears the debt", test_change },
	{ "a client that cannot retry is never rejected", test_older_client },
	{ "the largest limits fit the wire, and any received limits are usable", test_wire_format },
	{ }
};

REGISTER_SUITE("rate_limit", tests);
