// SPDX-License-Identifier: GPL-2.0-or-later
#include <linux/jiffies.h>

#include "multipath/client/decisions/progress.h"
#include "selftests/unit/unit.h"
#include "transport/constants.h"

#define TIMEOUT		3
/* jiffies wraps around 1 s later. */
#define START		(-1UL * HZ)
#define OLD_UP_AT	(START - 60 * HZ)

static struct trs_losses losses;
static unsigned long now = START;

/* Sends the request on a link that is active for @active_time, and fails 1 s after that. */
static void lose_request(enum trs_loss_cause cause, unsigned long oldest_up_at,
			 unsigned long active_time)
{
	struct trs_loss loss = { cause, now, now + active_time, oldest_up_at };

	now += active_time + HZ;
	trs_losses_record(&losses, &loss);
}

static bool has_timed_out(void)
{
	return trs_losses_have_timed_out(&losses, TIMEOUT, now);
}

static void test_reconnected_paths(void)
{
	lose_request(TRS_LOSS_ERROR, OLD_UP_AT, 0);
	assert(!losses.stalled);
	lose_request(TRS_LOSS_ERROR, now, 0);
	assert(losses.stalled);
	now = START + TIMEOUT * HZ - 1;
	assert(!has_timed_out());
	now++;
	assert(has_timed_out());
	assert(!trs_losses_have_timed_out(&losses, TRS_UNLIMITED, now + 1000 * HZ));
}

static void test_older_path(void)
{
	for (int i = 0; i < 1000; i++) {
		lose_request(random_below(3), OLD_UP_AT, random_below(10 * HZ));
		assert(!trs_losses_have_timed_out(&losses, 0, now));
	}
}

static void test_slow_network(void)
{
	/* A timeout_count of 5 gives 16 times the heartbeat timeout. */
	for (int count = 1; count <= 5; count++) {
		lose_request(TRS_LOSS_TIMEOUT, now, 0);
		assert(losses.timeout_count == count && !has_timed_out());
	}
	lose_request(TRS_LOSS_TIMEOUT, now, 0);
	assert(losses.timeout_count == 5 && has_timed_out());
}

static void test_slow_disk(void)
{
	for (int i = 0; i < 10; i++) {
		lose_request(TRS_LOSS_ERROR, now, 5 * HZ + 1);
		assert(!has_timed_out());
	}
	lose_request(TRS_LOSS_ERROR, now, 5 * HZ);
	assert(has_timed_out());
}

static void test_local_close(void)
{
	for (int i = 0; i < 5; i++)
		lose_request(TRS_LOSS_ERROR, now, 0);
	assert(has_timed_out());
	lose_request(TRS_LOSS_LOCAL, now, 0);
	assert(!has_timed_out());
}

static void test_session_state(void)
{
	static const struct {
		struct trs_session_status status;
		enum trs_session_state expected;
	} cases[] = {
		{ { TRS_SESSION_QUEUEING, true, false }, TRS_SESSION_LIVE },
		{ { TRS_SESSION_LIVE, true, false }, TRS_SESSION_LIVE },
		{ { TRS_SESSION_LIVE, false, false }, TRS_SESSION_QUEUEING },
		{ { TRS_SESSION_LIVE, true, true }, TRS_SESSION_QUEUEING },
		{ { TRS_SESSION_QUEUEING, false, false }, TRS_SESSION_QUEUEING },
		{ { TRS_SESSION_QUEUEING, true, true }, TRS_SESSION_QUEUEING },
		{ { TRS_SESSION_DELETING, true, false }, TRS_SESSION_DELETING },
	};

	for (size_t i = 0; i < ARRAY_SIZE(cases); i++)
		assert(trs_decide_session_state(&cases[i].status) == cases[i].expected);
}

static void test_expiry(void)
{
	assert(!trs_has_timeout_expired(TIMEOUT, START, START + TIMEOUT * HZ - 1));
	assert(trs_has_timeout_expired(TIMEOUT, START, START + TIMEOUT * HZ));
	assert(trs_has_timeout_expired(0, START, START));
	assert(!trs_has_timeout_expired(TRS_UNLIMITED, START, START + 1000 * HZ));
}

static void test_disk_timeouts(void)
{
	/* In ascending order of duration. */
	static const int timeouts[] = { 0, 1, TRS_MAX_TIMEOUT, TRS_UNLIMITED };

	for (size_t i = 0; i < ARRAY_SIZE(timeouts); i++) {
		assert(trs_select_timeout(TRS_INHERIT_TIMEOUT, timeouts[i]) == timeouts[i]);
		for (size_t j = 0; j < ARRAY_SIZE(timeouts); j++) {
			assert(trs_select_timeout(timeouts[i], timeouts[j]) == timeouts[i]);
			assert(trs_get_shorter_timeout(timeouts[i], timeouts[j]) ==
			       timeouts[i < j ? i : j]);
		}
	}
}

static const struct test tests[] = {
	{ "a request that reconnected paths lose expires on time", test_reconnected_paths },
	{ "no request expires while an older path is left", test_older_path },
	{ "heartbeat timeouts count only at the 16-fold cap", test_slow_network },
	{ "a link that stayed active for 5 s restarts the timer", test_slow_disk },
	{ "a local close fails no request", test_local_close },
	{ "the session's state follows its paths and fences", test_session_state },
	{ "a timeout expires on time, unless it is unlimited", test_expiry },
	{ "a disk's timeout overrides its session's", test_disk_timeouts },
	{ }
};

REGISTER_SUITE("progress", tests);
