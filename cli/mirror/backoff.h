/* SPDX-License-Identifier: GPL-2.0-or-later */
#ifndef TRSCTL_MIRROR_BACKOFF_H
#define TRSCTL_MIRROR_BACKOFF_H

#include <stdint.h>

/* Delays the return of a leg that keeps failing. Times are in ms, and zero is the initial state. */
struct leg_backoff {
	unsigned int add_count;
	int64_t last_active_at;		/* when it was last in the array */
	int64_t last_unhealthy_at;	/* when it was last not in sync */
};

void backoff_observe_leg(struct leg_backoff *backoff, bool is_active, bool is_in_sync, int64_t now);
void backoff_record_add(struct leg_backoff *backoff, int64_t now);
int get_backoff_ms(const struct leg_backoff *backoff);
bool backoff_allows_add(const struct leg_backoff *backoff, int64_t now);

#endif
