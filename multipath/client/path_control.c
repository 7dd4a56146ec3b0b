// SPDX-License-Identifier: GPL-2.0-or-later
/* A session's set of paths, and the administrator's operations on a path. */
#include "path.h"
#include "path_control.h"
#include "path_report.h"
#include "policy.h"
#include "reconnect.h"
#include "state.h"

#define DRAIN_TIMEOUT	(2 * HZ)
#define CLOSE_TIMEOUT	(5 * HZ)
#define ATTEMPT_TIMEOUT	(25 * HZ)

static int register_path(struct trs_session *session, struct trs_path *path,
			 struct trs_error *error)
{
	char text[TRS_ROUTE_TEXT_SIZE];
	struct trs_path *other;

	lockdep_assert_held(&session->lock);
	list_for_each_entry(other, &session->paths, node) {
		if (trs_route_equal(&other->route, &path->route))
			return trs_set_error(error, -EEXIST, "the session already has path %s",
					     trs_format_route(&path->route, text));
	}
	if (session->nr_paths >= session->protocol->max_paths)
		return trs_set_error(error, -EUSERS,
				     "path limit exceeded: a session of dialect %s has at most %u paths",
				     session->protocol->name, session->protocol->max_paths);
	path->slot = find_first_zero_bit(session->slots, TRS_MAX_PATHS);
	__set_bit(path->slot, session->slots);
	list_add_tail(&path->node, &session->paths);
	session->nr_paths++;
	return 0;
}

/* Returns the path with a reference for the caller, and schedules its first connect attempt. */
struct trs_path *trs_path_create(struct trs_session *session, const struct trs_route *route,
				 struct trs_error *error)
{
	char text[TRS_ROUTE_TEXT_SIZE];
	struct trs_path *path;
	int err;

	if (session->link_settings.tls_key && route->transport != TRS_TRANSPORT_TCP)
		return ERR_PTR(trs_set_error(error, -EINVAL,
					     "path %s is not a tcp: path, which tls=1 requires",
					     trs_format_route(route, text)));
	path = trs_path_alloc(session, route);
	if (!path)
		return ERR_PTR(-ENOMEM);
	INIT_WORK(&path->work, trs_path_work);
	spin_lock_irq(&session->lock);
	err = register_path(session, path, error);
	spin_unlock_irq(&session->lock);
	if (err) {
		trs_path_put(path);
		return ERR_PTR(err);
	}

	kref_get(&path->ref);
	err = session->events->path_added(path);
	if (err) {
		trs_path_put(path);
		trs_path_destroy(path);
		return ERR_PTR(err);
	}
	spin_lock_irq(&session->lock);
	trs_path_change_admin_state(path, TRS_ADMIN_ENABLED);
	trs_schedule_attempts(session);
	spin_unlock_irq(&session->lock);
	trs_session_kick(session);
	return path;
}

/* Enters @state unless the path is being removed, and fails its link if it has one. */
static void fail_path_link(struct trs_path *path, enum trs_path_admin_state state,
			   const char *reason)
{
	struct trs_session *session = path->session;
	struct trs_path_link *plink;

	rcu_read_lock();
	spin_lock_irq(&session->lock);
	trs_path_change_admin_state(path, state);
	trs_path_set_lost(path, false);
	plink = path->link;
	spin_unlock_irq(&session->lock);
	if (plink)
		trs_link_fail(&plink->link, TRS_LOCAL_CLOSE, "%s", reason);
	rcu_read_unlock();
	wake_up_all(&session->wait);
}

void trs_path_stop(struct trs_path *path)
{
	fail_path_link(path, TRS_ADMIN_DELETING, "the path was removed");
}

static bool is_path_disconnected(const struct trs_path *path)
{
	return READ_ONCE(path->state) == TRS_PATH_DISCONNECTED;
}

/* For a stopped @path with no sysfs node. Closing waits only for the local adapter. */
void trs_path_destroy(struct trs_path *path)
{
	struct trs_session *session = path->session;

	wait_event(session->wait, is_path_disconnected(path));
	cancel_work_sync(&path->work);
	spin_lock_irq(&session->lock);
	trs_path_release_memory(path);
	list_del(&path->node);
	__clear_bit(path->slot, session->slots);
	session->nr_paths--;
	spin_unlock_irq(&session->lock);
	trs_path_put(path);
}

/**
 * trs_path_remove() - drain a path for up to 2 s, close it and remove it from its session
 * @path: the path; the caller holds references to it and to its session
 *
 * Context: Process context. May sleep.
 */
void trs_path_remove(struct trs_path *path)
{
	struct trs_session *session = path->session;
	bool is_first;

	spin_lock_irq(&session->lock);
	is_first = trs_path_change_admin_state(path, TRS_ADMIN_DRAINING);
	trs_update_active_paths(session);
	spin_unlock_irq(&session->lock);
	if (!is_first)
		return;

	/*
	 * After this, batches that have selected the path are counted as in flight, and
	 * trs_link_done() sees TRS_ADMIN_DRAINING.
	 */
	synchronize_rcu_expedited();
	wait_event_timeout(session->wait, !trs_path_count_inflight(path), DRAIN_TIMEOUT);
	trs_path_stop(path);
	session->events->path_removed(path);
	trs_path_destroy(path);
}

/**
 * trs_path_set_priority() - change a path's priority, for the next batches
 * @path: the path
 * @priority: up to %TRS_MAX_PRIORITY
 *
 * Context: Process context. Takes session->lock.
 */
void trs_path_set_priority(struct trs_path *path, unsigned int priority)
{
	spin_lock_irq(&path->session->lock);
	/* It was slow against the paths of its old priority. */
	if (priority != path->priority)
		path->latency.slow_interval_count = 0;
	WRITE_ONCE(path->priority, priority);
	trs_update_active_paths(path->session);
	spin_unlock_irq(&path->session->lock);
}

/**
 * trs_path_disconnect() - disable a path, and wait up to 5 s for its link to close
 * @path: the path
 *
 * Context: Process context. May sleep.
 */
void trs_path_disconnect(struct trs_path *path)
{
	fail_path_link(path, TRS_ADMIN_DISABLED, "disconnected by the administrator");
	wait_event_killable_timeout(path->session->wait, is_path_disconnected(path), CLOSE_TIMEOUT);
}

/* Waits until the path is up, or attempt number @attempt has ended. */
static int wait_for_attempt(struct trs_path *path, unsigned int attempt, struct trs_error *error)
{
	struct trs_session *session = path->session;
	char text[TRS_ROUTE_TEXT_SIZE];
	long remaining;
	int err;

	spin_lock_irq(&session->lock);
	path->backoff.connect_failures = 0;
	path->backoff.fail_count = 0;
	path->has_connect_waiter = path->attempts_begun < attempt;
	trs_schedule_attempts(session);
	spin_unlock_irq(&session->lock);
	remaining = wait_event_killable_timeout(session->wait, !trs_path_is_enabled(path) ||
						READ_ONCE(path->attempts_ended) >= attempt,
						ATTEMPT_TIMEOUT);

	trs_format_route(&path->route, text);
	spin_lock_irq(&session->lock);
	if (remaining < 0)
		err = trs_set_error(error, -EINTR, "interrupted while path %s was connecting",
				    text);
	else if (trs_path_is_live(path))
		err = 0;
	else if (path->attempts_ended >= attempt)
		err = trs_set_error(error, path->error, "path %s: %s", text, path->last_error.text);
	else if (!trs_path_is_enabled(path))
		err = trs_set_error(error, -ETIMEDOUT, "path %s was disabled while connecting",
				    text);
	else
		err = trs_set_error(error, -ETIMEDOUT, "path %s did not connect within %u ms", text,
				    jiffies_to_msecs(ATTEMPT_TIMEOUT));
	spin_unlock_irq(&session->lock);
	return err;
}

/**
 * trs_path_reconnect() - disconnect a path, enable it and wait for one connect attempt
 * @path: the path
 * @error: receives the message on failure
 *
 * Context: Process context. May sleep.
 * Return: 0 if the path is up, otherwise a negative errno.
 */
int trs_path_reconnect(struct trs_path *path, struct trs_error *error)
{
	unsigned int attempt;

	trs_path_disconnect(path);
	spin_lock_irq(&path->session->lock);
	trs_path_change_admin_state(path, TRS_ADMIN_ENABLED);
	attempt = path->attempts_begun + 1;
	spin_unlock_irq(&path->session->lock);
	return wait_for_attempt(path, attempt, error);
}

/**
 * trs_path_add() - add a path and wait until it is up
 * @session: the session
 * @route: the path's addresses
 * @error: receives the message on failure
 *
 * Context: Process context. May sleep.
 * Return: 0, or a negative errno after removing the path again.
 */
int trs_path_add(struct trs_session *session, const struct trs_route *route,
		 struct trs_error *error)
{
	struct trs_path *path = trs_path_create(session, route, error);
	int err;

	if (IS_ERR(path))
		return PTR_ERR(path);
	err = wait_for_attempt(path, 1, error);
	if (err == -ETIMEDOUT && trs_path_should_retry(path))
		err = wait_for_attempt(path, READ_ONCE(path->attempts_ended) + 1, error);
	if (err)
		trs_path_remove(path);
	trs_path_put(path);
	return err;
}
