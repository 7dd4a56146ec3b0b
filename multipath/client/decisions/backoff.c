// SPDX-License-Identifier: GPL-2.0-or-later
/* When to reconnect a path, and when it is marginal. Pure: also compiled in user space. */
#include <linux/jiffies.h>
#include <linux/minmax.h>

#include "../../../transport/constants.h"
#include "backoff.h"

#define RETRY_MS		200
#define RETRY_MS_PER_PATH	40

/* The CM resends only after seconds, so a new attempt detects a recovered network sooner. */
#define SHORT_CONNECT_TIMEOUT_MS	1000
#define LONG_CONNECT_TIMEOUT_MS		4000U
#define LONG_TIMEOUT_PERIOD		32

#define MARGINAL_THRESHOLD	2
#define MAX_MARGINAL_SHIFT	6U
#define FAIL_COUNT_RESET_TIME	(120 * HZ)

/* For an attempt that began at @start_time and succeeded. */
void trs_backoff_record_connect(struct trs_backoff *backoff, unsigned long start_time,
				unsigned long now)
{
	backoff->connect_failures = 0;
	backoff->connect_ms = jiffies_to_msecs(now - start_time);
	backoff->up_at = now;
	backoff->marginal_until = now;
	if (backoff->fail_count > MARGINAL_THRESHOLD)
		backoff->marginal_until +=
			HZ << min(backoff->fail_count - MARGINAL_THRESHOLD, MAX_MARGINAL_SHIFT);
}

/* For the end of a live link. The first attempt is due at once. */
void trs_backoff_record_disconnect(struct trs_backoff *backoff, bool is_failure, unsigned long now)
{
	if (time_after(now, backoff->up_at + FAIL_COUNT_RESET_TIME))
		backoff->fail_count = 0;
	backoff->fail_count += is_failure;
	backoff->next_attempt = now;
}

/* For an attempt that began at @start_time and failed. @nr_down includes this path. */
void trs_backoff_record_connect_failure(struct trs_backoff *backoff, unsigned long start_time,
					unsigned int nr_down, u32 random)
{
	unsigned int ms = RETRY_MS + RETRY_MS_PER_PATH * nr_down;

	backoff->connect_failures++;
	backoff->next_attempt = start_time + msecs_to_jiffies(ms / 2 + random % ms);
}

/* The server is still accepting an attempt that timed out, so the next ones wait longer. */
void trs_backoff_record_slow_server(struct trs_backoff *backoff)
{
	backoff->connect_ms = LONG_CONNECT_TIMEOUT_MS;
}

bool trs_backoff_is_exhausted(const struct trs_backoff *backoff, int max_attempts)
{
	return max_attempts != TRS_UNLIMITED &&
	       backoff->connect_failures >= (unsigned int)max_attempts;
}

/* In jiffies. @has_waiter: a caller waits for the result of the attempt. */
unsigned long trs_backoff_get_connect_timeout(const struct trs_backoff *backoff, bool has_waiter)
{
	if (has_waiter ||
	    backoff->connect_failures % LONG_TIMEOUT_PERIOD == LONG_TIMEOUT_PERIOD - 1)
		return msecs_to_jiffies(LONG_CONNECT_TIMEOUT_MS);
	return msecs_to_jiffies(min(SHORT_CONNECT_TIMEOUT_MS + backoff->connect_ms,
				    LONG_CONNECT_TIMEOUT_MS));
}

/* For a path that is connecting: whether it has outlasted the longest connect timeout. */
bool trs_backoff_is_attempt_stuck(const struct trs_backoff *backoff, unsigned long now)
{
	return time_after(now,
			  backoff->attempt_at + msecs_to_jiffies(LONG_CONNECT_TIMEOUT_MS) + HZ);
}

/* For a live path. */
bool trs_backoff_is_marginal(const struct trs_backoff *backoff, unsigned long now)
{
	return time_before(now, backoff->marginal_until);
}
