// SPDX-License-Identifier: GPL-2.0-or-later
/* Paths joining and leaving their sessions. */
#include <linux/random.h>
#include <linux/slab.h>

#include "../../transport/handshake.h"
#include "events.h"
#include "../../transport/handshake.h"
#include "fence.h"
#include "lock.h"
#include "ops.h"
#include "reservation.h"
#include "session.h"
#include "state.h"

#define MAX_SESSIONS		4096

LIST_HEAD(trs_server_sessions);
static unsigned int nr_sessions;

struct trs_server_session *trs_find_session(const uuid_t *uuid)
{
	struct trs_server_session *session;

	trs_assert_config_locked();
	list_for_each_entry(session, &trs_server_sessions, node) {
		if (uuid_equal(&session->uuid, uuid))
			return session;
	}
	return NULL;
}

static void free_session(struct kref *ref)
{
	kfree(container_of(ref, struct trs_server_session, ref));
}

void trs_server_session_put(struct trs_server_session *session)
{
	kref_put(&session->ref, free_session);
}

static bool can_deny_paths(const struct trs_server_path *path)
{
	return path->link.features & TRS_FEATURE_PATH_DENIAL;
}

static struct trs_server_session *create_session(const struct trs_server_path *path,
						 struct trs_error *error)
{
	struct trs_server_session *session;
	int err;

	if (nr_sessions == MAX_SESSIONS)
		return ERR_PTR(trs_set_error(error, -EUSERS,
					     "server session limit reached (maximum %d)",
					     MAX_SESSIONS));
	session = kzalloc(sizeof(*session), GFP_KERNEL);
	if (!session)
		return ERR_PTR(-ENOMEM);
	session->uuid = path->link.name.session;
	session->login = path->login;
	session->protocol = path->link.protocol;
	session->key = path->key;
	session->has_tls = trs_origin_has_tls(&path->link.origin);
	session->keeps_denied_paths = can_deny_paths(path);
	session->state = get_random_u64();
	session->supports_path_report = path->link.features & TRS_FEATURE_PATH_REPORT;
	mutex_init(&session->fence_lock);
	xa_init(&session->handles);
	xa_init(&session->requested_exports);
	kref_init(&session->ref);
	INIT_LIST_HEAD(&session->paths);
	err = trs_server_sysfs_ops->session_added(session);
	if (err) {
		kfree(session);
		return ERR_PTR(err);
	}
	trs_key_get(session->key);
	list_add_tail(&session->node, &trs_server_sessions);
	nr_sessions++;
	return session;
}

/**
 * trs_set_next_key() - let paths with another key join a session
 * @session: the first path that joins with @key makes that the session's key
 * @key: replaces an earlier one. May be NULL
 *
 * Context: Holds the config lock.
 */
void trs_set_next_key(struct trs_server_session *session, struct trs_key *key)
{
	trs_assert_config_locked();
	trs_key_put(session->next_key);
	session->next_key = trs_key_get(key);
}

static bool has_next_key(const struct trs_server_session *session,
			 const struct trs_server_path *path)
{
	return session->next_key && trs_key_equal(session->next_key, path->key);
}

/* The paths that have the old key stay, until the client reconnects them or a rule denies them. */
static void switch_to_next_key(struct trs_server_session *session)
{
	lockdep_assert_held(&session->fence_lock);
	swap(session->key, session->next_key);
	trs_set_next_key(session, NULL);
	strscpy_pad(session->login.key, session->key->name, sizeof(session->login.key));
}

static void end_session(struct trs_server_session *session)
{
	list_del(&session->node);
	nr_sessions--;
	if (session->nr_handles)
		trs_server_emit_no_path(session);
	trs_server_events->session_ended(session);
	xa_destroy(&session->requested_exports);
	trs_server_sysfs_ops->session_removed(session);
	trs_key_put(session->key);
	session->key = NULL;
	trs_set_next_key(session, NULL);
	trs_server_session_put(session);
}

static void leave_session(struct trs_server_path *path)
{
	struct trs_server_session *session = path->session;

	mutex_lock(&session->fence_lock);
	trs_server_emit_path_down(path);
	trs_fence_path(path);
	trs_server_path_set_state(path, TRS_SERVER_PATH_CLOSED);
	list_del(&path->node);
	mutex_unlock(&session->fence_lock);
	__clear_bit(path->index, session->path_indexes);
	if (session->nr_handles)
		trs_reservation_keep(path);
	trs_server_sysfs_ops->path_removed(path);
	if (!--session->nr_paths)
		end_session(session);
}

/* Idempotent, and also valid for a path that never joined. */
void trs_detach_path(struct trs_server_path *path)
{
	trs_assert_config_locked();
	if (READ_ONCE(path->state) == TRS_SERVER_PATH_CLOSED)
		return;
	if (path->session) {
		leave_session(path);
	} else {
		trs_server_path_set_state(path, TRS_SERVER_PATH_CLOSED);
		list_del(&path->node);
	}
	trs_key_put(path->key);
	path->key = NULL;
}

/**
 * trs_disconnect_path() - fail a path's link, fence the path and close it
 * @path: on return its session may have ended
 * @reason: for the link's last_error
 *
 * Context: Holds the config lock.
 */
void trs_disconnect_path(struct trs_server_path *path, const char *reason)
{
	trs_link_fail(&path->link, -ECANCELED, "%s", reason);
	trs_detach_path(path);
}

/**
 * trs_disconnect_session() - disconnect every path of a session, which ends it
 * @session: stays allocated until the caller releases the config lock
 * @reason: for the links' last_error
 *
 * Context: Holds the config lock.
 */
void trs_disconnect_session(struct trs_server_session *session, const char *reason)
{
	struct trs_server_path *path, *next;

	list_for_each_entry_safe(path, next, &session->paths, node)
		trs_disconnect_path(path, reason);
}

/**
 * trs_send_async_event() - tell a client that a handle's state has changed
 * @session: the event is sent on all of its paths
 * @handle: the ID that the client should query
 *
 * If every path fails, the next login reports the changed session->state.
 *
 * Context: Holds the config lock.
 */
void trs_send_async_event(struct trs_server_session *session, u32 handle)
{
	struct trs_server_path *path;

	trs_assert_config_locked();
	session->state++;
	list_for_each_entry(path, &session->paths, node)
		trs_link_send_async_event(&path->link, handle);
}

static int check_session_match(const struct trs_server_session *session,
			       const struct trs_server_path *path, struct trs_error *error)
{
	if (!uuid_equal(&session->login.host_id, &path->login.host_id) ||
	    !uuid_equal(&session->login.boot_id, &path->login.boot_id) ||
	    !(trs_key_equal(session->key, path->key) || has_next_key(session, path)) ||
	    session->protocol != path->link.protocol ||
	    session->keeps_denied_paths != can_deny_paths(path))
		return trs_set_error(error, -EACCES,
				     "the path's host ID, boot ID, key or protocol differs from that of session %.128s",
				     session->login.sessname);
	if (session->has_tls != trs_origin_has_tls(&path->link.origin))
		return trs_set_error(error, -EACCES,
				     "session %.128s has tls=%d, and the path has tls=%d",
				     session->login.sessname, session->has_tls, !session->has_tls);
	/* A client cannot report a path that it removed while it was disconnected. */
	if (session->nr_paths == TRS_MAX_LINKS)
		return trs_set_error(error, -EUSERS, "session path limit reached (maximum %d)",
				     TRS_MAX_LINKS);
	return 0;
}

static void disconnect_replaced_paths(struct trs_server_session *session,
				      const struct trs_link *link)
{
	struct trs_server_path *other, *next;

	list_for_each_entry_safe(other, next, &session->paths, node) {
		if (&other->link != link && (uuid_equal(&other->link.name.path, &link->name.path) ||
					     trs_route_equal(&other->link.route, &link->route)))
			trs_disconnect_path(other, "replaced by a new link of the same path");
	}
}

int trs_join_session(struct trs_server_path *path, struct trs_error *error)
{
	struct trs_server_session *session = trs_find_session(&path->link.name.session);
	int err = session ? check_session_match(session, path, error) : 0;

	err = err ?: trs_server_events->may_join(session, path, error) ?:
	      trs_reservation_join(path, error);
	if (err)
		return err;
	session = session ?: create_session(path, error);
	if (IS_ERR(session))
		return PTR_ERR(session);

	kref_get(&session->ref);
	session->nr_paths++;
	path->index = find_first_zero_bit(session->path_indexes, TRS_MAX_LINKS);
	__set_bit(path->index, session->path_indexes);
	trs_server_events->path_joining(session, path);
	mutex_lock(&session->fence_lock);
	if (has_next_key(session, path))
		switch_to_next_key(session);
	list_move_tail(&path->node, &session->paths);
	trs_server_path_set_state(path, TRS_SERVER_PATH_LIVE);
	/* Pairs with trs_dispatch_op(), which must not see the session before the state. */
	smp_store_release(&path->session, session);
	mutex_unlock(&session->fence_lock);
	WRITE_ONCE(path->link.joined, true);
	disconnect_replaced_paths(session, &path->link);
	err = trs_server_sysfs_ops->path_added(path);
	trs_server_emit_path_up(path);
	if (err)
		trs_disconnect_path(path, "cannot create the path's sysfs directory");
	return err;
}
