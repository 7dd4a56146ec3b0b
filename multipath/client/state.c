// SPDX-License-Identifier: GPL-2.0-or-later
/* State transitions of sessions, paths and fences, and notification of the monitor and disks. */
#include "events.h"
#include "state.h"
#include "trace.h"

/* In each table, the index is the old state and the value is the set of valid new states. */
static const u8 session_transitions[] = {
	[TRS_SESSION_QUEUEING]	= BIT(TRS_SESSION_LIVE) | BIT(TRS_SESSION_DELETING),
	[TRS_SESSION_LIVE]	= BIT(TRS_SESSION_QUEUEING) | BIT(TRS_SESSION_DELETING),
	[TRS_SESSION_DELETING]	= 0,
};

static const u8 path_transitions[] = {
	[TRS_PATH_DISCONNECTED]		= BIT(TRS_PATH_CONNECTING),
	[TRS_PATH_CONNECTING]		= BIT(TRS_PATH_LIVE) | BIT(TRS_PATH_DISCONNECTED),
	[TRS_PATH_LIVE]			= BIT(TRS_PATH_DISCONNECTING),
	[TRS_PATH_DISCONNECTING]	= BIT(TRS_PATH_DISCONNECTED),
};

static const u8 admin_transitions[] = {
	[TRS_ADMIN_DISABLED]	= BIT(TRS_ADMIN_ENABLED) | BIT(TRS_ADMIN_DRAINING) |
				  BIT(TRS_ADMIN_DELETING),
	[TRS_ADMIN_ENABLED]	= BIT(TRS_ADMIN_DISABLED) | BIT(TRS_ADMIN_DRAINING) |
				  BIT(TRS_ADMIN_DELETING),
	[TRS_ADMIN_DRAINING]	= BIT(TRS_ADMIN_DELETING),
	[TRS_ADMIN_DELETING]	= 0,
};

static const u8 fence_transitions[] = {
	[TRS_FENCE_NONE]	= BIT(TRS_FENCE_REQUIRED),
	[TRS_FENCE_REQUIRED]	= BIT(TRS_FENCE_IN_FLIGHT) | BIT(TRS_FENCE_CANCELLED),
	[TRS_FENCE_IN_FLIGHT]	= BIT(TRS_FENCE_DONE) | BIT(TRS_FENCE_REQUIRED),
	[TRS_FENCE_DONE]	= 0,
	[TRS_FENCE_CANCELLED]	= 0,
};

static void reset_disk_timers(struct trs_session *session)
{
	struct trs_session_disk *session_disk;

	list_for_each_entry(session_disk, &session->disks, node) {
		WRITE_ONCE(session_disk->is_failfast, false);
		session_disk->stall_time = 0;
	}
}

/* Leaving TRS_SESSION_LIVE starts no_path_timeout. The monitor's next run wakes the disks. */
void trs_session_change_state(struct trs_session *session, enum trs_session_state state)
{
	lockdep_assert_held(&session->lock);
	if (WARN_ON_ONCE(!(session_transitions[session->state] & BIT(state))))
		return;
	trace_trs_client_session_state(session, state);
	if (session->state == TRS_SESSION_LIVE)
		session->down_at = jiffies;
	WRITE_ONCE(session->state, state);
	if (state == TRS_SESSION_LIVE)
		reset_disk_timers(session);
	session->wake_disks = true;
	trs_emit_session_event(session);
}

/* Also maintains the session's nr_up and by_slot, which describe its live paths. */
void trs_path_change_state(struct trs_path *path, enum trs_path_state state)
{
	struct trs_session *session = path->session;

	lockdep_assert_held(&session->lock);
	if (WARN_ON_ONCE(!(path_transitions[path->state] & BIT(state))))
		return;
	trace_trs_client_path_state(path, state);
	if (state == TRS_PATH_LIVE) {
		WRITE_ONCE(session->nr_up, session->nr_up + 1);
		rcu_assign_pointer(session->by_slot[path->slot], path->link);
	} else if (path->state == TRS_PATH_LIVE) {
		WRITE_ONCE(session->nr_up, session->nr_up - 1);
		RCU_INIT_POINTER(session->by_slot[path->slot], NULL);
	}
	WRITE_ONCE(path->state, state);
	if (state == TRS_PATH_LIVE || state == TRS_PATH_DISCONNECTING)
		trs_emit_path_event(path);
}

/* Returns whether the state changed. Writes to sysfs race, so a rejected transition is no bug. */
bool trs_path_change_admin_state(struct trs_path *path, enum trs_path_admin_state state)
{
	lockdep_assert_held(&path->session->lock);
	if (!(admin_transitions[path->admin_state] & BIT(state)))
		return false;
	trace_trs_client_path_admin_state(path, state);
	WRITE_ONCE(path->admin_state, state);
	return true;
}

void trs_fence_change_state(struct trs_path_link *plink, enum trs_fence_state state)
{
	lockdep_assert_held(&plink->path->session->lock);
	if (WARN_ON_ONCE(!(fence_transitions[plink->fence_state] & BIT(state))))
		return;
	trace_trs_client_fence_state(plink, state);
	plink->fence_state = state;
}

static bool has_unfenced_failed_write(struct trs_session *session)
{
	struct trs_path_link *closed_link;

	list_for_each_entry(closed_link, &session->unfenced, unfenced_node) {
		if (closed_link->has_failed_write)
			return true;
	}
	return false;
}

/* Derives the session's state from its paths and its fences. */
void trs_session_update_state(struct trs_session *session)
{
	struct trs_session_status status = {
		.state = session->state,
		.has_active_path = session->nr_active_paths,
		.has_unfenced_failed_write = has_unfenced_failed_write(session),
	};
	enum trs_session_state state = trs_decide_session_state(&status);

	if (state != session->state)
		trs_session_change_state(session, state);
}

void trs_notify_disks(struct trs_session *session, u32 handle)
{
	struct trs_session_disk *session_disk;

	lockdep_assert_held(&session->lock);
	list_for_each_entry(session_disk, &session->disks, node)
		session_disk->async_event(session_disk, handle);
}

/**
 * trs_session_kick() - run the monitor now, after a change that it must act on
 * @session: the session
 *
 * Context: Any context. Takes session->lock.
 */
void trs_session_kick(struct trs_session *session)
{
	unsigned long flags;

	spin_lock_irqsave(&session->lock, flags);
	WRITE_ONCE(session->monitor_idle, false);
	if (session->state != TRS_SESSION_DELETING)
		mod_delayed_work(trs_recovery_wq, &session->monitor, 0);
	spin_unlock_irqrestore(&session->lock, flags);
}
