/* SPDX-License-Identifier: GPL-2.0-or-later */
#ifndef TRS_CLIENT_DECISIONS_BACKOFF_H
#define TRS_CLIENT_DECISIONS_BACKOFF_H

#include <linux/types.h>

/* A path's history of connects and failures. Points in time are in jiffies. */
struct trs_backoff {
	unsigned int connect_failures;	/* consecutive failed attempts */
	unsigned int fail_count;	/* recent failures of a live link */
	unsigned int connect_ms;	/* the duration of the last successful attempt */
	unsigned long attempt_at;	/* the start of the latest attempt */
	unsigned long next_attempt;
	unsigned long up_at;
	unsigned long marginal_until;
};

void trs_backoff_record_connect(struct trs_backoff *backoff, unsigned long start_time,
				unsigned long now);
void trs_backoff_record_disconnect(struct trs_backoff *backoff, bool is_failure, unsigned long now);
void trs_backoff_record_connect_failure(struct trs_backoff *backoff, unsigned long start_time,
					unsigned int nr_down, u32 random);
void trs_backoff_record_slow_server(struct trs_backoff *backoff);
bool trs_backoff_is_exhausted(const struct trs_backoff *backoff, int max_attempts);
unsigned long trs_backoff_get_connect_timeout(const struct trs_backoff *backoff, bool has_waiter);
bool trs_backoff_is_attempt_stuck(const struct trs_backoff *backoff, unsigned long now);
bool trs_backoff_is_marginal(const struct trs_backoff *backoff, unsigned long now);

#endif
