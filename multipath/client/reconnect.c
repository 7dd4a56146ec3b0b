// SPDX-License-Identifier: GPL-2.0-or-later
/* Connecting and closing a path's successive links, and scheduling of reconnects. */
#include <linux/random.h>
#include <linux/sched/mm.h>
#include <linux/slab.h>

#include "batch.h"
#include "fence.h"
#include "login.h"
#include "path.h"
#include "path_report.h"
#include "policy.h"
#include "queue_heartbeat.h"
#include "reconnect.h"
#include "request.h"
#include "state.h"

/* Limits the CPU time that failed paths take from the active ones. For each adapter. */
#define MAX_CONNECTING		8

/* An RTRS server rejects a path while it closes the previous link. */
#define FAST_RETRY_MS		50
#define MAX_FAST_RETRIES	40

/* Moves down_at back to when @path, the session's last, stopped responding. */
static void backdate_outage(struct trs_path *path)
{
	unsigned int silent_ms = max(path->heartbeat.overdue_ms,
				     trs_get_queue_overdue_ms(path->link));
	struct trs_session *session = path->session;

	lockdep_assert_held(&session->lock);
	silent_ms = min(silent_ms, trs_get_last_path_timeout_ms(session->min_no_path_timeout));
	session->down_at -= msecs_to_jiffies(silent_ms);
}

static void link_failed(struct trs_link *link)
{
	struct trs_path_link *plink = to_path_link(link);
	struct trs_path *path = plink->path;
	struct trs_session *session = path->session;
	unsigned long flags;

	spin_lock_irqsave(&session->lock, flags);
	if (path->link == plink && trs_path_is_live(path)) {
		bool was_live = trs_session_is_live(session);

		trs_path_change_state(path, TRS_PATH_DISCONNECTING);
		trs_update_active_paths(session);
		if (was_live && !trs_session_is_live(session) && link->error != TRS_LOCAL_CLOSE)
			backdate_outage(path);
		queue_work(trs_recovery_wq, &path->work);
	}
	spin_unlock_irqrestore(&session->lock, flags);
}

static void link_released(struct trs_link *link)
{
	struct trs_path_link *plink = to_path_link(link);

	trs_path_put(plink->path);
	trs_key_put(plink->key);
	kfree(plink);
}

static void handle_async_event(struct trs_link *link, u32 handle)
{
	struct trs_session *session = to_path_link(link)->path->session;
	unsigned long flags;

	spin_lock_irqsave(&session->lock, flags);
	trs_notify_disks(session, handle);
	spin_unlock_irqrestore(&session->lock, flags);
}

static const struct trs_link_events link_events = {
	.failed = link_failed,
	.released = link_released,
	.acked = trs_link_acked,
	.done = trs_link_done,
	.async_event = handle_async_event,
};

static unsigned int count_optional_conns(const struct trs_path *path)
{
	const struct trs_session *session = path->session;

	lockdep_assert_held(&session->lock);
	if (path->is_short_of_memory || session->protocol != &trs_native_protocol)
		return 0;
	return trs_count_optional_queues(session->nr_queues, session->nr_required_queues,
					 session->nr_paths);
}

static struct trs_path_link *alloc_link(struct trs_path *path)
{
	struct trs_session *session = path->session;
	unsigned int nr_conns = session->nr_required_queues + session->nr_poll_queues;
	struct trs_path_link *plink;

	plink = kzalloc(struct_size(plink, load, READ_ONCE(session->nr_queues) +
				    session->nr_poll_queues), GFP_KERNEL);
	if (!plink)
		return NULL;
	spin_lock_irq(&session->lock);
	plink->link.protocol = session->protocol;
	plink->link.session_state = session->protocol_state;
	plink->link.must_join = session->nr_up;
	plink->link.nr_optional = count_optional_conns(path);
	spin_unlock_irq(&session->lock);
	if (trs_link_init(&plink->link, nr_conns + plink->link.nr_optional, &link_events,
			  path->stats.counters)) {
		kfree(plink);
		return NULL;
	}
	plink->link.nr_polled = session->nr_poll_queues;
	plink->link.name = (struct trs_link_name) { session->uuid, path->uuid, ++path->generation };
	plink->path = path;
	kref_get(&path->ref);
	INIT_LIST_HEAD(&plink->held_requests);
	return plink;
}

/* Stores @err and @text in @path, and logs them unless they repeat the previous error. */
static void record_path_error(struct trs_path *path, int err, const char *text, const char *event)
{
	bool is_new_error = err != TRS_LOCAL_CLOSE &&
			    (err != path->error || !path->backoff.connect_failures);
	char route[TRS_ROUTE_TEXT_SIZE];

	lockdep_assert_held(&path->session->lock);
	path->error = trs_set_error(&path->last_error, err, "%s", text);
	if (err != TRS_LOCAL_CLOSE && trs_path_is_enabled(path))
		trs_path_set_lost(path, true);
	if (is_new_error && path->was_up)
		pr_info_ratelimited("%s: path %s %s: %s\n", path->session->login.sessname,
				    trs_format_route(&path->route, route), event, text);
}

static void close_link(struct trs_path *path)
{
	struct trs_path_link *plink = path->link;
	struct trs_session *session = path->session;

	trs_link_close(&plink->link);
	/* The fence and the retries run while the adapter destroys the link. */
	trs_link_get(&plink->link);
	trs_queue_fence(plink);
	trs_session_kick(session);
	trs_link_destroy(&plink->link);
	spin_lock_irq(&session->lock);
	path->link = NULL;
	if (!path->was_up)
		trs_path_release_memory(path);
	spin_unlock_irq(&session->lock);
	trs_link_put(&plink->link);
}

static void set_path_down(struct trs_path *path)
{
	struct trs_session *session = path->session;
	struct trs_link *link = &path->link->link;

	spin_lock_irq(&session->lock);
	record_path_error(path, link->error, link->last_error.text, "is down");
	trs_backoff_record_disconnect(&path->backoff, link->error != TRS_LOCAL_CLOSE, jiffies);
	spin_unlock_irq(&session->lock);
	/* A batch may be waiting for this link's acknowledgment. */
	trs_submit_queues_flush(session);
	close_link(path);
}

static void set_path_up(struct trs_path *path, unsigned long start_time)
{
	bool is_first_attempt = !path->backoff.connect_failures;
	struct trs_session *session = path->session;
	struct trs_path_link *plink = path->link;
	char route[TRS_ROUTE_TEXT_SIZE];
	struct trs_path *other;

	lockdep_assert_held(&session->lock);
	if (path->was_up) {
		trs_count(path->stats.counters, TRS_RECONNECTS, 1);
		pr_info_ratelimited("%s: path %s is up\n", session->login.sessname,
				    trs_format_route(&path->route, route));
	}
	/* An immediate reconnect after a timeout means a slow path, so extend its next timeout. */
	trs_heartbeat_reset(&path->heartbeat, path->error == -ETIMEDOUT && is_first_attempt);
	path->latency = (struct trs_latency) { };
	/* The cause of the failures may be gone for the other paths too, so retry them now. */
	if (!is_first_attempt) {
		list_for_each_entry(other, &session->paths, node)
			other->backoff.next_attempt = jiffies;
	}
	path->was_up = true;
	trs_path_set_lost(path, false);
	path->is_short_of_memory = false;
	trs_backoff_record_connect(&path->backoff, start_time, jiffies);
	path->hca_port = plink->link.hca_port;
	strscpy(path->hca_name, plink->link.hca_name, sizeof(path->hca_name));
	path->attempts_ended++;
	trs_path_change_state(path, TRS_PATH_LIVE);
	trs_update_active_paths(session);
}

static void attempt_failed(struct trs_path *path, int err, const char *text,
			   unsigned long start_time)
{
	struct trs_session *session = path->session;

	record_path_error(path, err, text, "cannot connect");
	if (err == TRS_LOCAL_CLOSE)
		return;
	if (err == -EBUSY)
		trs_backoff_record_slow_server(&path->backoff);
	trs_count(path->stats.counters, TRS_RECONNECT_FAILURES, 1);
	trs_backoff_record_connect_failure(&path->backoff, start_time,
					   session->nr_paths - session->nr_up, get_random_u32());
	if (trs_backoff_is_exhausted(&path->backoff, READ_ONCE(session->max_reconnect_attempts)))
		trs_path_change_admin_state(path, TRS_ADMIN_DISABLED);
}

/* Returns whether the link is now up, and otherwise leaves it failed. */
static bool establish_link(struct trs_path *path, struct trs_path_link *plink,
			   unsigned long start_time, bool has_waiter)
{
	struct trs_session *session = path->session;
	struct trs_link *link = &plink->link;
	struct trs_error error;
	bool enabled;
	int err;

	spin_lock_irq(&session->lock);
	path->link = plink;
	plink->key = trs_key_get(session->key);
	link->settings = session->link_settings;
	enabled = trs_path_is_enabled(path);
	err = trs_path_reserve_memory(path, &error);
	spin_unlock_irq(&session->lock);
	if (!enabled)
		trs_link_fail(link, TRS_LOCAL_CLOSE, "the path was disabled while connecting");
	else if (err)
		trs_link_fail(link, err, "the client's %s", error.text);
	else if (trs_path_lacks_protocol(path))
		trs_link_fail(link, -EXDEV, "the session's dialect is %s, which needs RDMA",
			      session->protocol->name);
	else if (path->slot >= link->protocol->max_paths)
		trs_link_fail(link, -EUSERS, "path limit exceeded: dialect %s allows %u paths",
			      link->protocol->name, link->protocol->max_paths);
	if (trs_link_error(link) ||
	    trs_link_connect(link, &path->route, session->ports[path->route.transport],
			     trs_backoff_get_connect_timeout(&path->backoff, has_waiter)) ||
	    trs_send_login(plink) || trs_link_test_mtu(link))
		return false;

	/* If the link fails after this check, link_failed() runs later and sees a live path. */
	spin_lock_irq(&session->lock);
	err = trs_link_error(link) ?: trs_check_server(plink, &error);
	if (!err)
		set_path_up(path, start_time);
	spin_unlock_irq(&session->lock);
	if (err && !trs_link_error(link))
		trs_link_fail(link, err, "%s", error.text);
	return !err;
}

/* Whether @link failed for a reason that an immediate retry avoids. */
static bool should_retry_link(struct trs_path *path, struct trs_link *link, bool has_waiter)
{
	if (link->error == -EPROTONOSUPPORT)
		return trs_use_fallback_protocol(path->session, link);
	if (link->reject_error == -EBUSY)
		return has_waiter;
	/* After -ENOMEM, the end that lacked contiguous memory negotiates smaller messages. */
	if (trs_protocol_has(link->protocol, TRS_CAP_SERVER_IDENTITY))
		return has_waiter && link->error == -ENOMEM;
	/*
	 * Another path came up first, so retry with must_join to verify that the server is the
	 * same.
	 */
	if (link->error == -EXDEV)
		return !link->must_join && READ_ONCE(path->session->nr_up);
	return has_waiter && (link->reject_error == -EEXIST || link->reject_error == -ECONNRESET);
}

/* Returns whether to retry immediately, which requires @may_repeat. */
static bool try_connect(struct trs_path *path, bool has_waiter, bool may_repeat)
{
	struct trs_path_link *plink = alloc_link(path);
	struct trs_session *session = path->session;
	unsigned long start_time = jiffies;
	bool should_retry = false;

	if (plink && establish_link(path, plink, start_time, has_waiter))
		return false;
	if (plink) {
		wait_event(plink->link.wait, trs_link_error(&plink->link));
		should_retry = may_repeat && should_retry_link(path, &plink->link, has_waiter);
	}
	spin_lock_irq(&session->lock);
	path->is_short_of_memory = !plink || plink->link.error == -ENOMEM;
	if (!plink)
		attempt_failed(path, -ENOMEM, "cannot allocate the link", start_time);
	else if (!should_retry)
		attempt_failed(path, plink->link.error, plink->link.last_error.text, start_time);
	spin_unlock_irq(&session->lock);
	if (plink)
		close_link(path);
	return should_retry;
}

static void run_connect_attempt(struct trs_path *path)
{
	struct trs_session *session = path->session;
	unsigned int tries = 0;
	bool has_waiter;

	spin_lock_irq(&session->lock);
	has_waiter = path->has_connect_waiter || !path->attempts_ended;
	path->has_connect_waiter = false;
	spin_unlock_irq(&session->lock);
	while (try_connect(path, has_waiter, tries++ < MAX_FAST_RETRIES))
		wait_event_timeout(session->wait, !trs_path_is_enabled(path),
				   msecs_to_jiffies(FAST_RETRY_MS));
}

void trs_path_work(struct work_struct *work)
{
	struct trs_path *path = container_of(work, struct trs_path, work);
	struct trs_session *session = path->session;
	/* Reclaim may be waiting for this path, so its new queue pairs cannot wait for reclaim. */
	bool uses_reserves = path->was_up;
	unsigned int noio = memalloc_noio_save();
	unsigned int noreclaim = uses_reserves ? memalloc_noreclaim_save() : 0;
	enum trs_path_state state;

	spin_lock_irq(&session->lock);
	state = path->state;
	spin_unlock_irq(&session->lock);
	if (state == TRS_PATH_CONNECTING)
		run_connect_attempt(path);
	else
		set_path_down(path);

	spin_lock_irq(&session->lock);
	/* After a successful attempt the state differs, even if the new link has already failed. */
	if (path->state == state) {
		path->attempts_ended += state == TRS_PATH_CONNECTING;
		trs_path_change_state(path, TRS_PATH_DISCONNECTED);
	}
	trs_schedule_attempts(session);
	spin_unlock_irq(&session->lock);
	wake_up_all(&session->wait);
	trs_session_kick(session);
	if (uses_reserves)
		memalloc_noreclaim_restore(noreclaim);
	memalloc_noio_restore(noio);
}

static void begin_attempt(struct trs_path *path)
{
	trs_path_change_state(path, TRS_PATH_CONNECTING);
	path->attempts_begun++;
	path->backoff.attempt_at = jiffies;
	queue_work(trs_recovery_wq, &path->work);
}

static bool may_attempt(struct trs_path *path)
{
	if (!trs_path_is_enabled(path) || path->state != TRS_PATH_DISCONNECTED)
		return false;
	if (path->attempts_ended && !path->has_connect_waiter &&
	    (!READ_ONCE(path->session->max_reconnect_attempts) ||
	     (path->error == -EXDEV && trs_path_lacks_protocol(path))))
		trs_path_change_admin_state(path, TRS_ADMIN_DISABLED);
	return trs_path_is_enabled(path);
}

/* Whether the attempt of @path is due, and was due before that of @other, which may be NULL. */
static bool is_next_due(const struct trs_path *path, const struct trs_path *other)
{
	return time_after_eq(jiffies, path->backoff.next_attempt) &&
	       (!other || time_before(path->backoff.next_attempt, other->backoff.next_attempt));
}

/* As of their last links. Paths that have never been up count as one adapter. */
static bool is_same_adapter(const struct trs_path *path, const struct trs_path *other)
{
	return !strcmp(path->hca_name, other->hca_name);
}

static bool is_adapter_at_limit(const struct trs_path *path)
{
	unsigned int connecting = 0;
	struct trs_path *other;

	list_for_each_entry(other, &path->session->paths, node) {
		if (other->state == TRS_PATH_CONNECTING && is_same_adapter(path, other))
			connecting += other->was_up ||
				      !trs_backoff_is_attempt_stuck(&other->backoff, jiffies);
	}
	return connecting >= MAX_CONNECTING;
}

/* Starts the attempts that are due, the longest overdue first. */
void trs_schedule_attempts(struct trs_session *session)
{
	DECLARE_BITMAP(must_wait, TRS_MAX_PATHS) = { };
	struct trs_path *path, *oldest;

	lockdep_assert_held(&session->lock);
	for (;;) {
		oldest = NULL;
		list_for_each_entry(path, &session->paths, node) {
			if (may_attempt(path) && path->has_connect_waiter)
				begin_attempt(path);
			if (may_attempt(path) && !test_bit(path->slot, must_wait) &&
			    is_next_due(path, oldest))
				oldest = path;
		}
		if (!oldest)
			return;
		if (!is_adapter_at_limit(oldest)) {
			begin_attempt(oldest);
			continue;
		}
		list_for_each_entry(path, &session->paths, node) {
			if (is_same_adapter(path, oldest))
				__set_bit(path->slot, must_wait);
		}
	}
}
