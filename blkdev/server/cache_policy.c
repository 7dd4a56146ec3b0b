// SPDX-License-Identifier: GPL-2.0-or-later
/* When to flush a device, and when to mark it clean. Pure: also compiled in user space. */
#include "cache_policy.h"

enum trs_cache_action trs_decide_cache_action(struct trs_flush_timer *timer,
					      const struct trs_cache_sample *sample)
{
	/* Restart unflushed_ticks if a client's flush has already covered pending_flush. */
	if (sample->last_completed >= timer->pending_flush) {
		timer->pending_flush = sample->last_required;
		timer->unflushed_ticks = 0;
	}
	if (sample->last_required > sample->last_completed)
		return ++timer->unflushed_ticks >= TRS_FLUSH_TICKS ? TRS_CACHE_FLUSH :
								     TRS_CACHE_NO_ACTION;
	return sample->is_dirty && sample->idle_ticks >= TRS_IDLE_TICKS_TO_CLEAN ?
	       TRS_CACHE_MARK_CLEAN : TRS_CACHE_NO_ACTION;
}
