/* SPDX-License-Identifier: GPL-2.0-or-later */
#ifndef TRS_CLIENT_DECISIONS_HEARTBEAT_H
#define TRS_CLIENT_DECISIONS_HEARTBEAT_H

#include <linux/types.h>

/* The intervals of the monitor. */
#define TRS_TICK_MS			20U
#define TRS_IDLE_TICK_MS		250U

#define TRS_LAST_PATH_TIMEOUT_MS	5000

/* Durations are in milliseconds of monitor run time, and points in time in jiffies. */
struct trs_heartbeat {
	unsigned long last_activity;
	unsigned long unresponsive_at;
	unsigned int silent_ms;
	unsigned int overdue_ms;		/* since the outstanding heartbeat; 0 if none is */
	unsigned int isolated_timeout_ms;	/* since only another path responded */
	unsigned int max_gap_ms;		/* longest recent delay that it recovered from */
	bool unresponsive;
};

/* The same for one queue pair. */
struct trs_queue_heartbeat {
	unsigned long last_activity;
	unsigned int silent_ms;
	unsigned int overdue_ms;
	bool ping_due;			/* the caller sends the heartbeat and clears this */
};

/* A live path, as one monitor pass finds it. */
struct trs_path_sample {
	unsigned long last_activity;
	unsigned int requests;		/* in flight */
	u64 bytes;			/* of those requests */
	u8 timeout_count;		/* the highest among them; see struct trs_losses */
	u32 latency_us;			/* 0 until measured */
	bool has_high_latency;		/* in the last interval */
};

/* The session, as one monitor pass finds it. */
struct trs_heartbeat_pass {
	unsigned long now;
	unsigned long last_activity;	/* the latest of all live paths */
	unsigned int elapsed_ms;
	unsigned int heartbeat_timeout_ms;
	unsigned int last_path_timeout_ms;
	unsigned int nr_paths, nr_up;

	/* trs_heartbeat_update() changes these. */
	unsigned long suspect_at;	/* when a path was last unresponsive */
	unsigned int idle_pings;
};

enum trs_heartbeat_action {
	TRS_HEARTBEAT_WAIT,
	TRS_HEARTBEAT_PING,
	TRS_HEARTBEAT_FAIL,
};

unsigned int trs_heartbeat_get_elapsed_ms(unsigned long last_pass_at, bool is_idle,
					  unsigned long now);
unsigned int trs_get_last_path_timeout_ms(int no_path_timeout);
void trs_heartbeat_reset(struct trs_heartbeat *heartbeat, bool was_slow);
void trs_heartbeat_decay_gap(struct trs_heartbeat *heartbeat);
enum trs_heartbeat_action trs_heartbeat_update(struct trs_heartbeat *heartbeat,
					       const struct trs_path_sample *sample,
					       struct trs_heartbeat_pass *pass);
void trs_queue_heartbeat_update(struct trs_queue_heartbeat *heartbeat,
				const struct trs_heartbeat *path_heartbeat,
				unsigned long last_activity, bool has_requests,
				unsigned int elapsed_ms);
unsigned int trs_get_queue_timeout_ms(const struct trs_heartbeat *path_heartbeat,
				      const struct trs_path_sample *sample,
				      const struct trs_heartbeat_pass *pass);

#endif
