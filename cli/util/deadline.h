/* SPDX-License-Identifier: GPL-2.0-or-later */
#ifndef TRSCTL_DEADLINE_H
#define TRSCTL_DEADLINE_H

#include <stdint.h>

constexpr int64_t NO_DEADLINE = INT64_MAX;

/* A deadline is a time on CLOCK_MONOTONIC, in milliseconds. */
int64_t make_deadline(int timeout_ms);
int get_remaining_ms(int64_t deadline);
bool sleep_before_retry(int64_t deadline, int interval_ms);
bool wait_until_readable(int fd, int64_t deadline);

#endif
