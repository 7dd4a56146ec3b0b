// SPDX-License-Identifier: GPL-2.0-or-later
/*
 * When to send a heartbeat, and when a path has timed out. Pure: also compiled in user space.
 *
 * Inactivity counts only while the monitor runs, so a busy local CPU causes no timeout. A path
 * times out early only if another path had activity meanwhile, so a busy server causes none either.
 * A network can also lose one queue pair while the rest of its link works, so each queue pair with
 * requests in flight has its own heartbeat.
 */
#include <linux/jiffies.h>
#include <linux/math.h>
#include <linux/minmax.h>

#include "../../../transport/constants.h"
#include "heartbeat.h"

/* The inactivity after which a heartbeat is sent. */
#define BUSY_PING_MS		40
#define SUSPECT_PING_MS		100
#define IDLE_PING_MS		1000U
#define IDLE_PING_MS_PER_PATH	40
#define IDLE_PINGS_PER_PASS	8

/* Bulk transfers cause no completion on the client, so extend the timeout at about 8 Mbit/s. */
#define BYTES_PER_MS			1024
#define MAX_ALLOWANCE_MS		900
#define MIN_LAST_PATH_TIMEOUT_MS	1000
/* One retransmission by the adapter, after TRS_ACK_TIMEOUT. */
#define RETRANSMIT_MS			600
/* Bounded, because a link may pass connects and heartbeats and still drop all data. */
#define MAX_INITIAL_GAP_MS		250U

/* The time that a monitor pass accounts for: a late pass counts as only slightly late. */
unsigned int trs_heartbeat_get_elapsed_ms(unsigned long last_pass_at, bool is_idle,
					  unsigned long now)
{
	return min(jiffies_to_msecs(now - last_pass_at),
		   is_idle ? TRS_IDLE_TICK_MS : TRS_TICK_MS * 3 / 2);
}

/* The timeout of a path while no other path responds. */
unsigned int trs_get_last_path_timeout_ms(int no_path_timeout)
{
	if (no_path_timeout == TRS_UNLIMITED)
		return TRS_LAST_PATH_TIMEOUT_MS;
	return clamp_t(u64, (u64)no_path_timeout * MSEC_PER_SEC, MIN_LAST_PATH_TIMEOUT_MS,
		       TRS_LAST_PATH_TIMEOUT_MS);
}

/* For a new link. If the previous one timed out only for being slow, the timeout starts longer. */
void trs_heartbeat_reset(struct trs_heartbeat *heartbeat, bool was_slow)
{
	*heartbeat = (struct trs_heartbeat) {
		.max_gap_ms = was_slow ? min(heartbeat->overdue_ms, MAX_INITIAL_GAP_MS) : 0,
	};
}

/* Once in each latency interval. */
void trs_heartbeat_decay_gap(struct trs_heartbeat *heartbeat)
{
	heartbeat->max_gap_ms -= DIV_ROUND_UP(heartbeat->max_gap_ms, 64);
}

/* Doubles for each timeout_count above 1, so that a slow path can complete retried requests. */
static unsigned int get_timeout_ms(const struct trs_heartbeat *heartbeat,
				   const struct trs_path_sample *sample,
				   const struct trs_heartbeat_pass *pass)
{
	unsigned int ms = pass->heartbeat_timeout_ms + 2 * heartbeat->max_gap_ms +
			  min_t(u64, sample->bytes / BYTES_PER_MS, MAX_ALLOWANCE_MS);

	return sample->timeout_count ? ms << (sample->timeout_count - 1) : ms;
}

static void record_activity(struct trs_heartbeat *heartbeat, unsigned long last_activity)
{
	unsigned int max_gap_ms = heartbeat->max_gap_ms;

	/* A delay that all paths shared does not count towards max_gap_ms. */
	if (heartbeat->isolated_timeout_ms || !heartbeat->unresponsive)
		max_gap_ms = max(max_gap_ms, heartbeat->overdue_ms);
	*heartbeat = (struct trs_heartbeat) {
		.last_activity = last_activity,
		.max_gap_ms = max_gap_ms,
	};
}

static bool needs_ping(const struct trs_heartbeat *heartbeat, const struct trs_path_sample *sample,
		       struct trs_heartbeat_pass *pass)
{
	unsigned int interval_ms = max(IDLE_PING_MS, pass->nr_paths * IDLE_PING_MS_PER_PATH);

	if (sample->requests || !sample->latency_us)
		return heartbeat->silent_ms >= BUSY_PING_MS;
	if (time_before(pass->now, pass->suspect_at + HZ / 2))
		interval_ms = SUSPECT_PING_MS;
	else if (sample->has_high_latency)
		interval_ms /= 4;
	return heartbeat->silent_ms >= interval_ms && pass->idle_pings++ < IDLE_PINGS_PER_PASS;
}

static void update_overdue_time(struct trs_heartbeat *heartbeat, unsigned int timeout_ms,
				struct trs_heartbeat_pass *pass)
{
	heartbeat->overdue_ms += pass->elapsed_ms;
	if (!heartbeat->unresponsive && heartbeat->overdue_ms >= timeout_ms / 3) {
		heartbeat->unresponsive = true;
		heartbeat->unresponsive_at = pass->now;
	}
	if (!heartbeat->unresponsive)
		return;
	pass->suspect_at = pass->now;
	if (heartbeat->isolated_timeout_ms ||
	    time_after(pass->last_activity, heartbeat->unresponsive_at))
		heartbeat->isolated_timeout_ms += pass->elapsed_ms;
}

static bool has_path_timed_out(const struct trs_heartbeat *heartbeat, unsigned int timeout_ms,
			       const struct trs_heartbeat_pass *pass)
{
	return heartbeat->overdue_ms >= timeout_ms &&
	       (heartbeat->isolated_timeout_ms >= timeout_ms / 2 ||
		heartbeat->overdue_ms >= pass->last_path_timeout_ms);
}

/* Advances a live path's @heartbeat by one monitor pass. */
enum trs_heartbeat_action trs_heartbeat_update(struct trs_heartbeat *heartbeat,
					       const struct trs_path_sample *sample,
					       struct trs_heartbeat_pass *pass)
{
	unsigned int timeout_ms = get_timeout_ms(heartbeat, sample, pass);

	if (sample->last_activity != heartbeat->last_activity) {
		record_activity(heartbeat, sample->last_activity);
		return TRS_HEARTBEAT_WAIT;
	}
	heartbeat->silent_ms += pass->elapsed_ms;
	if (heartbeat->overdue_ms) {
		bool was_unresponsive = heartbeat->unresponsive;

		update_overdue_time(heartbeat, timeout_ms, pass);
		if (has_path_timed_out(heartbeat, timeout_ms, pass))
			return TRS_HEARTBEAT_FAIL;
		/* If the first was lost, a second makes the receiver request it at once. */
		return heartbeat->unresponsive && !was_unresponsive ? TRS_HEARTBEAT_PING :
								      TRS_HEARTBEAT_WAIT;
	}
	if (!needs_ping(heartbeat, sample, pass))
		return TRS_HEARTBEAT_WAIT;
	heartbeat->overdue_ms = 1;
	return TRS_HEARTBEAT_PING;
}

/* Advances a queue pair's @heartbeat by one monitor pass, before that of its path. */
void trs_queue_heartbeat_update(struct trs_queue_heartbeat *heartbeat,
				const struct trs_heartbeat *path_heartbeat,
				unsigned long last_activity, bool has_requests,
				unsigned int elapsed_ms)
{
	if (last_activity != heartbeat->last_activity || !has_requests) {
		*heartbeat = (struct trs_queue_heartbeat) { .last_activity = last_activity };
	} else if (!heartbeat->overdue_ms) {
		heartbeat->silent_ms += elapsed_ms;
		heartbeat->ping_due = heartbeat->silent_ms >= BUSY_PING_MS;
		heartbeat->overdue_ms = heartbeat->ping_due;
	} else if (!path_heartbeat->unresponsive || path_heartbeat->isolated_timeout_ms) {
		/* A delay that all queue pairs and paths share does not count. */
		heartbeat->overdue_ms += elapsed_ms;
	}
}

/*
 * The limit of a queue pair's overdue_ms. Its heartbeat may be queued behind the data of the other
 * queue pairs, so this includes the path's latency.
 */
unsigned int trs_get_queue_timeout_ms(const struct trs_heartbeat *path_heartbeat,
				      const struct trs_path_sample *sample,
				      const struct trs_heartbeat_pass *pass)
{
	unsigned int timeout_ms = get_timeout_ms(path_heartbeat, sample, pass) + RETRANSMIT_MS +
				  2 * (sample->latency_us / 1000);

	return pass->nr_up == 1 ? max(timeout_ms, pass->last_path_timeout_ms) : timeout_ms;
}
