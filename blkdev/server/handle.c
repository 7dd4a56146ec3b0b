// SPDX-License-Identifier: GPL-2.0-or-later
/* Handles. All but trs_handles_fence() require the config lock. */
#include <linux/slab.h>

#include "../../multipath/server/lock.h"
#include "../../multipath/server/session.h"
#include "fence.h"
#include "handle.h"
#include "reservation_rules.h"
#include "stats.h"
#include "throttle.h"

/* Returns whether reservation_flags has changed. */
static bool update_reservation_flags(struct trs_handle *handle)
{
	const struct trs_reservation_state *state = handle->export->metadata.reservation;
	const uuid_t *host_id = &handle->session->login.host_id;
	u16 previous_flags = handle->reservation_flags;

	handle->is_registrant = trs_get_registered_key(state, host_id);
	WRITE_ONCE(handle->reservation_flags, trs_get_reservation_flags(state, host_id));
	return handle->reservation_flags != previous_flags;
}

/* Publishes @handle. Returns -EBUSY if its ID is in use. */
int trs_handle_insert(struct trs_handle *handle)
{
	struct trs_server_session *session = handle->session;
	/* Reserve the entry first, so that a FENCE never waits for memory reclaim. */
	int err = xa_insert(&session->handles, handle->id, NULL, GFP_KERNEL);

	trs_assert_config_locked();
	if (err)
		return err;
	err = trs_stats_attach_handle(handle);
	if (err) {
		xa_release(&session->handles, handle->id);
		return err;
	}
	update_reservation_flags(handle);
	/* A FENCE that does not find the handle must precede all I/O under it. */
	mutex_lock(&session->fence_lock);
	xa_store(&session->handles, handle->id, handle, GFP_NOWAIT);
	mutex_unlock(&session->fence_lock);
	session->nr_handles++;
	list_add_tail(&handle->node, &handle->export->handles);
	return 0;
}

/* No more I/O starts under @handle, and later I/O waits for its submitted writes. */
void trs_handle_end(struct trs_handle *handle, bool send_event)
{
	struct trs_server_session *session = handle->session;

	trs_assert_config_locked();
	/* A FENCE that does not find the handle must find its writes counted. */
	mutex_lock(&session->fence_lock);
	xa_erase(&session->handles, handle->id);
	if (handle->writable)
		trs_fence_writes(handle->export);
	mutex_unlock(&session->fence_lock);
	trs_export_release_stale_ops(handle->export);
	trs_stats_detach_handle(handle);
	session->nr_handles--;
	list_del(&handle->node);
	if (send_event)
		trs_send_async_event(session, handle->id);
	kfree_rcu(handle, rcu);
}

/* A zero @epoch makes @handle read-only, and later I/O then waits for its submitted writes. */
void trs_handle_set_epoch(struct trs_handle *handle, __le64 epoch)
{
	trs_assert_config_locked();
	/* A FENCE that finds the handle read-only must find its writes counted. */
	mutex_lock(&handle->session->fence_lock);
	handle->epoch = epoch;
	WRITE_ONCE(handle->writable, !!epoch);
	if (!epoch)
		trs_fence_writes(handle->export);
	mutex_unlock(&handle->session->fence_lock);
}

/* Fences the submitted writes of a path of @session that is no longer live. */
void trs_handles_fence(struct trs_server_session *session)
{
	struct trs_handle *handle;
	unsigned long id;

	lockdep_assert_held(&session->fence_lock);
	xa_for_each(&session->handles, id, handle) {
		if (handle->writable)
			trs_fence_writes(handle->export);
		trs_export_release_stale_ops(handle->export);
	}
}

void trs_handles_end_session(struct trs_server_session *session)
{
	struct trs_handle *handle;
	unsigned long id;

	xa_for_each(&session->handles, id, handle)
		trs_handle_end(handle, false);
	xa_destroy(&session->handles);
}

void trs_handles_end_export(struct trs_export *export)
{
	struct trs_handle *handle, *next;

	list_for_each_entry_safe(handle, next, &export->handles, node)
		trs_handle_end(handle, true);
}

void trs_handles_end_mapping(struct trs_export *export, struct trs_server_session *session,
			     __le32 mapping_id)
{
	struct trs_handle *handle, *next;

	list_for_each_entry_safe(handle, next, &export->handles, node) {
		if (handle->session == session && handle->mapping_id == mapping_id)
			trs_handle_end(handle, false);
	}
}

/* Sends an async event for each handle of @export, so that its clients send a QUERY. */
void trs_handles_notify(struct trs_export *export)
{
	struct trs_handle *handle;

	list_for_each_entry(handle, &export->handles, node)
		trs_send_async_event(handle->session, handle->id);
}

/*
 * Call after the reservation has changed. If @preemptor is not NULL, the other hosts that have lost
 * their key lose their writable handles too. That fences their writes, also those that are still on
 * the wire, whatever the reservation is when they arrive.
 */
void trs_handles_apply_reservation(struct trs_export *export, const uuid_t *preemptor)
{
	struct trs_handle *handle, *next;

	trs_assert_config_locked();
	list_for_each_entry_safe(handle, next, &export->handles, node) {
		bool was_registrant = handle->is_registrant;
		bool has_changed = update_reservation_flags(handle);

		if (preemptor && was_registrant && !handle->is_registrant && handle->writable &&
		    !uuid_equal(&handle->session->login.host_id, preemptor))
			trs_handle_end(handle, true);
		else if (has_changed)
			trs_send_async_event(handle->session, handle->id);
	}
}

struct trs_handle *trs_find_writer_handle(struct trs_export *export,
					  const struct trs_writer *writer)
{
	struct trs_handle *handle;

	trs_assert_config_locked();
	list_for_each_entry(handle, &export->handles, node) {
		if (handle->writable && handle->epoch == writer->epoch)
			return handle;
	}
	return NULL;
}
