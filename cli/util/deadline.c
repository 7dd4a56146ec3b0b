// SPDX-License-Identifier: GPL-2.0-or-later
/* Timeouts that span several waits. */
#include <limits.h>
#include <poll.h>
#include <sys/param.h>
#include <time.h>
#include <unistd.h>

#include "util/deadline.h"

int64_t make_deadline(int timeout_ms)
{
	struct timespec now;

	clock_gettime(CLOCK_MONOTONIC, &now);
	return (int64_t)now.tv_sec * 1000 + now.tv_nsec / 1000000 + timeout_ms;
}

int get_remaining_ms(int64_t deadline)
{
	int64_t remaining_ms = deadline - make_deadline(0);

	return MAX(0, MIN(remaining_ms, INT_MAX));
}

/* Returns false, without sleeping, once @deadline has passed. */
bool sleep_before_retry(int64_t deadline, int interval_ms)
{
	if (!get_remaining_ms(deadline))
		return false;
	usleep(interval_ms * 1000);
	return true;
}

/* Returns false after @deadline even if @fd is readable, so that a receive loop ends. */
bool wait_until_readable(int fd, int64_t deadline)
{
	struct pollfd request = { .fd = fd, .events = POLLIN };
	int timeout_ms = get_remaining_ms(deadline);

	return timeout_ms && poll(&request, 1, timeout_ms) > 0;
}
