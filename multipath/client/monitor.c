// SPDX-License-Identifier: GPL-2.0-or-later
/* The session's periodic work: heartbeats, path timeouts, latencies and all other timers. */
#include "admin.h"
#include "fence.h"
#include "monitor.h"
#include "path.h"
#include "path_report.h"
#include "policy.h"
#include "queue_heartbeat.h"
#include "reconnect.h"
#include "state.h"
#include "timeout.h"

/* The results of one monitor pass, and the actions to apply after dropping session->lock. */
struct monitor_pass {
	struct trs_heartbeat_pass heartbeat;
	bool busy;
	DECLARE_BITMAP(to_ping, TRS_MAX_PATHS);
	DECLARE_BITMAP(to_measure, TRS_MAX_PATHS);
	DECLARE_BITMAP(to_fail, TRS_MAX_PATHS);
};

static void collect_latencies(struct trs_path *path)
{
	struct trs_path_link *plink = path->link;
	unsigned int i;

	if (atomic64_read(&plink->link.ping_rtt)) {
		u64 ns = atomic64_xchg(&plink->link.ping_rtt, 0);
		u32 us = div_u64(ns, NSEC_PER_USEC) + 1;

		WRITE_ONCE(plink->round_trip_ns,
			   min_not_zero(plink->round_trip_ns, (u32)min_t(u64, ns, U32_MAX)));
		trs_latency_add_sample(&path->latency, us, us);
	}
	for (i = 0; i < plink->link.nr_conns; i++) {
		struct trs_load *load = &plink->load[i];

		if (READ_ONCE(load->min_us))
			trs_latency_add_sample(&path->latency, xchg(&load->min_us, 0),
					       READ_ONCE(load->latest_us));
	}
}

static void end_latency_interval(struct trs_session *session)
{
	struct trs_path *path, *previous = NULL;
	u32 best_us = U32_MAX;

	list_for_each_entry(path, &session->paths, node) {
		if (!previous || !trs_paths_compete(path, previous))
			best_us = trs_path_get_reference_latency_us(path);
		previous = path;
		trs_latency_end_interval(&path->latency, best_us);
		trs_heartbeat_decay_gap(&path->heartbeat);
	}
}

static void sample_path(const struct trs_path *path, struct trs_path_sample *sample)
{
	struct trs_path_link *plink = path->link;
	bool shows_progress = trs_link_update_activity(&plink->link);

	sample->last_activity = READ_ONCE(plink->link.last_activity);
	trs_link_get_load(plink, &sample->requests, &sample->bytes);
	if (shows_progress)
		sample->bytes = 0;
	sample->timeout_count = atomic_read(&plink->retries) ? READ_ONCE(plink->timeout_count) : 0;
	sample->latency_us = path->latency.average_us;
	sample->has_high_latency = path->latency.slow_interval_count;
}

static unsigned int get_base_timeout_ms(const struct trs_path_link *plink)
{
	return trs_link_clamp_timeout_ms(&plink->link,
					 READ_ONCE(plink->path->session->heartbeat_timeout_ms));
}

static void monitor_path(struct trs_path *path, struct monitor_pass *pass)
{
	struct trs_heartbeat *heartbeat = &path->heartbeat;
	enum trs_heartbeat_action action;
	struct trs_path_sample sample;

	pass->busy |= heartbeat->overdue_ms || !path->latency.average_us;
	collect_latencies(path);
	sample_path(path, &sample);
	pass->busy |= sample.requests;

	pass->heartbeat.heartbeat_timeout_ms = get_base_timeout_ms(path->link);
	trs_update_queue_heartbeats(path, pass->heartbeat.elapsed_ms);
	if (trs_get_queue_overdue_ms(path->link) >=
	    trs_get_queue_timeout_ms(heartbeat, &sample, &pass->heartbeat))
		__set_bit(path->slot, pass->to_fail);

	action = trs_heartbeat_update(heartbeat, &sample, &pass->heartbeat);
	if (action == TRS_HEARTBEAT_FAIL)
		__set_bit(path->slot, pass->to_fail);
	if (action == TRS_HEARTBEAT_PING)
		__set_bit(path->slot, pass->to_ping);
	/* Coalescing needs round_trip_ns, which only a heartbeat measures. */
	if (sample.requests && !path->link->round_trip_ns)
		__set_bit(path->slot, pass->to_measure);
}

static unsigned long get_last_activity(struct trs_session *session, unsigned long now)
{
	unsigned long latest = now - msecs_to_jiffies(TRS_LAST_PATH_TIMEOUT_MS);
	struct trs_path *path;

	list_for_each_entry(path, &session->paths, node) {
		if (trs_path_is_live(path) &&
		    time_after(READ_ONCE(path->link->link.last_activity), latest))
			latest = READ_ONCE(path->link->link.last_activity);
	}
	return latest;
}

static void monitor_paths(struct trs_session *session, struct monitor_pass *pass,
			  unsigned int elapsed_ms, unsigned long now)
{
	struct trs_path *path;

	pass->heartbeat = (struct trs_heartbeat_pass) {
		.now = now,
		.last_activity = get_last_activity(session, now),
		.elapsed_ms = elapsed_ms,
		.last_path_timeout_ms = trs_get_last_path_timeout_ms(session->min_no_path_timeout),
		.nr_paths = session->nr_paths,
		.nr_up = session->nr_up,
		.suspect_at = session->suspect_at,
	};
	list_for_each_entry(path, &session->paths, node) {
		if (trs_path_is_live(path))
			monitor_path(path, pass);
	}
	session->suspect_at = pass->heartbeat.suspect_at;
	if (time_after(now, session->latency_aged_at + msecs_to_jiffies(TRS_LATENCY_INTERVAL_MS))) {
		session->latency_aged_at = now;
		end_latency_interval(session);
	}
	trs_update_active_paths(session);
}

static void fail_silent_link(struct trs_path_link *plink)
{
	unsigned int silent_ms = jiffies_to_msecs(jiffies - READ_ONCE(plink->link.last_activity));
	unsigned int timeout_ms = get_base_timeout_ms(plink);
	unsigned int queue_silent_ms = trs_get_queue_overdue_ms(plink);

	if (queue_silent_ms > silent_ms)
		trs_link_fail(&plink->link, -ETIMEDOUT,
			      "queue pair %u had no activity for %u ms (heartbeat_timeout_ms is %u)",
			      trs_find_most_overdue_queue(plink), queue_silent_ms, timeout_ms);
	else
		trs_link_fail(&plink->link, -ETIMEDOUT,
			      "no activity for %u ms (heartbeat_timeout_ms is %u)", silent_ms,
			      timeout_ms);
}

static void apply_monitor_pass(struct trs_session *session, struct monitor_pass *pass)
{
	bool periodic_work_due = time_after(jiffies, session->periodic_work_at + HZ);
	unsigned int slot, queue;

	if (periodic_work_due)
		session->periodic_work_at = jiffies;
	for_each_set_bit(slot, session->slots, TRS_MAX_PATHS) {
		struct trs_path_link *plink;

		rcu_read_lock();
		plink = rcu_dereference(session->by_slot[slot]);
		if (plink && test_bit(slot, pass->to_fail)) {
			fail_silent_link(plink);
		} else if (plink) {
			if (test_bit(slot, pass->to_ping))
				trs_link_ping_or_repeat(&plink->link);
			else if (test_bit(slot, pass->to_measure))
				trs_link_ping(&plink->link);
			trs_ping_silent_queues(plink);
			if (periodic_work_due)
				trs_link_run_periodic_work(&plink->link);
			/* A program may submit to a polled queue and never poll. */
			for (queue = trs_link_count_unpolled_conns(&plink->link);
			     queue < plink->link.nr_conns; queue++)
				trs_link_poll(&plink->link, queue);
		}
		rcu_read_unlock();
	}
}

static void wake_disks(struct trs_session *session)
{
	struct trs_session_disk *session_disk;

	if (!session->wake_disks)
		return;
	session->wake_disks = false;
	list_for_each_entry(session_disk, &session->disks, node)
		session_disk->wake(session_disk);
}

static void schedule_next_pass(struct trs_session *session, bool is_busy)
{
	bool monitor_idle;

	spin_lock_irq(&session->lock);
	if (is_busy || !list_empty(&session->unfenced) ||
	    (trs_session_is_live(session) && !list_empty(&session->pending_admin_cmds)))
		session->busy_at = jiffies;
	/* Busy paths are often briefly empty, so set monitor_idle only after 3 idle ticks. */
	monitor_idle = time_after(jiffies, session->busy_at + msecs_to_jiffies(3 * TRS_TICK_MS));
	if (monitor_idle != session->monitor_idle)
		WRITE_ONCE(session->monitor_idle, monitor_idle);
	if (session->state != TRS_SESSION_DELETING)
		queue_delayed_work(trs_recovery_wq, &session->monitor,
				   msecs_to_jiffies(monitor_idle ? TRS_IDLE_TICK_MS : TRS_TICK_MS));
	spin_unlock_irq(&session->lock);
}

void trs_monitor_work(struct work_struct *work)
{
	struct trs_session *session = container_of(work, struct trs_session, monitor.work);
	struct monitor_pass pass = { };
	unsigned int elapsed_ms;
	unsigned long now;

	spin_lock_irq(&session->lock);
	now = jiffies;
	elapsed_ms = trs_heartbeat_get_elapsed_ms(session->last_pass_at, session->monitor_idle,
						  now);
	session->last_pass_at = now;
	/* If no time has elapsed, the run is for the work below, so skip the scan of the paths. */
	if (elapsed_ms)
		monitor_paths(session, &pass, elapsed_ms, now);
	spin_unlock_irq(&session->lock);

	if (elapsed_ms)
		apply_monitor_pass(session, &pass);
	spin_lock_irq(&session->lock);
	trs_session_update_state(session);
	trs_update_failfast(session);
	wake_disks(session);
	trs_schedule_attempts(session);
	spin_unlock_irq(&session->lock);
	trs_process_fences(session);
	trs_dispatch_admin_cmds(session);
	trs_send_path_report(session);
	schedule_next_pass(session,
			   pass.busy || !elapsed_ms || !bitmap_empty(pass.to_ping, TRS_MAX_PATHS));
}
