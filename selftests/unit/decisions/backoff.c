// SPDX-License-Identifier: GPL-2.0-or-later
#include <linux/jiffies.h>

#include "multipath/client/decisions/backoff.h"
#include "selftests/unit/unit.h"
#include "transport/constants.h"

static struct trs_backoff backoff;
/* Wraps around during each test. */
static unsigned long now = -3UL * HZ;

/* Ends the link and reconnects. Advances the clock while the path is marginal, and returns that. */
static unsigned long flap_path(bool is_failure)
{
	unsigned long start_time = now;

	trs_backoff_record_disconnect(&backoff, is_failure, now);
	assert(backoff.next_attempt == now);
	trs_backoff_record_connect(&backoff, now, now);
	while (trs_backoff_is_marginal(&backoff, now))
		now++;
	return now - start_time;
}

static void test_marginal_time(void)
{
	static const unsigned int expected_seconds[] = { 0, 0, 2, 4, 8, 16, 32, 64, 64, 64 };

	trs_backoff_record_connect(&backoff, now, now);
	for (size_t i = 0; i < ARRAY_SIZE(expected_seconds); i++)
		assert(flap_path(true) == expected_seconds[i] * HZ);
}

static void test_fail_count_reset(void)
{
	trs_backoff_record_connect(&backoff, now, now);
	flap_path(true);
	flap_path(true);
	now += 120 * HZ;
	assert(flap_path(true) == 2 * HZ);
	now = backoff.up_at + 120 * HZ + 1;
	assert(!flap_path(true));
	assert(backoff.fail_count == 1);
}

static void test_local_close(void)
{
	trs_backoff_record_connect(&backoff, now, now);
	for (int i = 0; i < 10; i++)
		assert(!flap_path(false));
}

static void test_retry_delay(void)
{
	for (unsigned int nr_down = 1; nr_down <= TRS_MAX_PATHS; nr_down++) {
		unsigned int mean_ms = 200 + 40 * nr_down, early_count = 0;

		for (int round = 0; round < 200; round++) {
			unsigned int delay_ms;

			trs_backoff_record_connect_failure(&backoff, now, nr_down, random());
			delay_ms = jiffies_to_msecs(backoff.next_attempt - now);
			assert(delay_ms >= mean_ms / 2 && delay_ms <= mean_ms * 3 / 2);
			early_count += delay_ms < mean_ms;
		}
		assert(early_count > 50 && early_count < 150);
	}
}

static void test_attempt_limit(void)
{
	for (int attempt = 1; attempt <= 5; attempt++) {
		trs_backoff_record_connect_failure(&backoff, now, 1, 0);
		assert(trs_backoff_is_exhausted(&backoff, 3) == (attempt >= 3));
		assert(!trs_backoff_is_exhausted(&backoff, TRS_UNLIMITED));
	}
	trs_backoff_record_connect(&backoff, now, now);
	assert(!trs_backoff_is_exhausted(&backoff, 1));
}

static void test_connect_timeout(void)
{
	trs_backoff_record_connect(&backoff, now, now + msecs_to_jiffies(200));
	for (int attempt = 1; attempt <= 100; attempt++) {
		assert(trs_backoff_get_connect_timeout(&backoff, false) ==
		       msecs_to_jiffies(attempt % 32 ? 1200 : 4000));
		assert(trs_backoff_get_connect_timeout(&backoff, true) == 4 * HZ);
		trs_backoff_record_connect_failure(&backoff, now, 1, 0);
	}
	trs_backoff_record_connect(&backoff, now, now + 10 * HZ);
	assert(trs_backoff_get_connect_timeout(&backoff, false) == 4 * HZ);
}

static void test_slow_server(void)
{
	trs_backoff_record_connect(&backoff, now, now);
	assert(trs_backoff_get_connect_timeout(&backoff, false) == HZ);
	trs_backoff_record_slow_server(&backoff);
	assert(trs_backoff_get_connect_timeout(&backoff, false) == 4 * HZ);
	trs_backoff_record_connect(&backoff, now, now);
	assert(trs_backoff_get_connect_timeout(&backoff, false) == HZ);
}

static void test_stuck_attempt(void)
{
	backoff.attempt_at = now;
	assert(!trs_backoff_is_attempt_stuck(&backoff, now + 5 * HZ));
	assert(trs_backoff_is_attempt_stuck(&backoff, now + 5 * HZ + 1));
}

static const struct test tests[] = {
	{ "from its third failure a path is marginal for 2 s to 64 s", test_marginal_time },
	{ "two minutes of uptime reset fail_count", test_fail_count_reset },
	{ "a local close is no failure", test_local_close },
	{ "the retry delay has jitter and grows with the paths that are down", test_retry_delay },
	{ "max_reconnect_attempts counts consecutive failures", test_attempt_limit },
	{ "the connect timeout is long for a waiter and each 32nd attempt", test_connect_timeout },
	{ "a slow server gets the long timeout until a connect succeeds", test_slow_server },
	{ "an attempt is stuck after 5 s", test_stuck_attempt },
	{ }
};

REGISTER_SUITE("backoff", tests);
