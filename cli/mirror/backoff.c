// SPDX-License-Identifier: GPL-2.0-or-later
/* Each failure of a leg pauses the mirror's I/O, so repeated ones delay its return. */
#include "backoff.h"

constexpr unsigned int IMMEDIATE_ADD_COUNT = 2;
constexpr int FIRST_DELAY_MS = 2000;
constexpr unsigned int MAX_DOUBLINGS = 4;
/* The time in sync after which earlier failures no longer count. */
constexpr int STABLE_MS = 10000;

void backoff_observe_leg(struct leg_backoff *backoff, bool is_active, bool is_in_sync, int64_t now)
{
	if (is_active)
		backoff->last_active_at = now;
	if (!is_in_sync)
		backoff->last_unhealthy_at = now;
	if (now - backoff->last_unhealthy_at >= STABLE_MS)
		backoff->add_count = 0;
}

void backoff_record_add(struct leg_backoff *backoff, int64_t now)
{
	backoff->add_count++;
	backoff->last_active_at = now;
}

int get_backoff_ms(const struct leg_backoff *backoff)
{
	unsigned int doublings = backoff->add_count - IMMEDIATE_ADD_COUNT;

	if (backoff->add_count < IMMEDIATE_ADD_COUNT)
		return 0;
	return FIRST_DELAY_MS << (doublings < MAX_DOUBLINGS ? doublings : MAX_DOUBLINGS);
}

bool backoff_allows_add(const struct leg_backoff *backoff, int64_t now)
{
	return now - backoff->last_active_at >= get_backoff_ms(backoff);
}
