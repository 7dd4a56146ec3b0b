/* SPDX-License-Identifier: GPL-2.0-or-later */
#ifndef TRS_BLKDEV_SERVER_CACHE_POLICY_H
#define TRS_BLKDEV_SERVER_CACHE_POLICY_H

#include <linux/types.h>

/* In ticks of one second. */
#define TRS_FLUSH_TICKS			4U
#define TRS_IDLE_TICKS_TO_CLEAN		4U

struct trs_flush_timer {
	s64 pending_flush;		/* has been required for unflushed_ticks */
	unsigned int unflushed_ticks;
};

/* An export's cache at one tick. */
struct trs_cache_sample {
	s64 last_required;		/* as in struct trs_flush_tracker */
	s64 last_completed;
	unsigned int idle_ticks;	/* since the last write without FUA, including this tick */
	bool is_dirty;			/* the metadata */
};

enum trs_cache_action {
	TRS_CACHE_NO_ACTION,
	TRS_CACHE_FLUSH,
	TRS_CACHE_MARK_CLEAN,
};

enum trs_cache_action trs_decide_cache_action(struct trs_flush_timer *timer,
					      const struct trs_cache_sample *sample);

#endif
