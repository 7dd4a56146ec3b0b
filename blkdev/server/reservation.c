// SPDX-License-Identifier: GPL-2.0-or-later
/*
 * The admin command RESERVATION.
 *
 * A command takes effect once, although the client resends it after a lost response. Each copy runs
 * under writers_lock and only while its path is live, and the client fences that path before it
 * resends. A change is stored together with a receipt, by which a later copy is recognized.
 */
#include <linux/slab.h>

#include "../../multipath/server/state.h"
#include "../../transport/event.h"
#include "../../transport/handshake.h"
#include "export.h"
#include "handle.h"
#include "handle_command.h"
#include "metadata.h"
#include "reservation.h"
#include "reservation_rules.h"

/* Enforces and reports a stored change. @host_id sent @action, or is NULL for the administrator. */
void trs_reservation_apply_change(struct trs_export *export, u8 action, const uuid_t *host_id)
{
	static const char *const causes[] = {
		[TRS_RESERVATION_REGISTER] = "register",
		[TRS_RESERVATION_REGISTER_IGNORE_KEY] = "register",
		[TRS_RESERVATION_RESERVE] = "reserve",
		[TRS_RESERVATION_RELEASE] = "release",
		[TRS_RESERVATION_PREEMPT] = "preempt",
		[TRS_RESERVATION_PREEMPT_ABORT] = "preempt_abort",
		[TRS_RESERVATION_CLEAR] = "clear",
	};
	const struct trs_reservation_state *state = export->metadata.reservation;
	struct trs_event event = {
		.name = "reservation_changed",
		.cause = causes[action],
		.export = export->name,
		.host_id = host_id,
	};

	lockdep_assert_held(&export->writers_lock);
	trs_config_lock();
	trs_handles_apply_reservation(export,
				      action == TRS_RESERVATION_PREEMPT_ABORT ? host_id : NULL);
	trs_config_unlock();
	trs_emit_event(TRS_EVENT_SERVER, &event, "reservation type %s, %u registrants",
		       trs_get_reservation_type_name(le32_to_cpu(state->type)),
		       trs_count_registrants(state));
}

static int change_reservation(struct trs_export *export, const uuid_t *host_id, __le64 epoch,
			      const struct trs_reservation_request *request,
			      struct trs_error *error)
{
	struct trs_export_metadata *next = trs_metadata_copy(export);
	int err;

	if (!next)
		return -EAGAIN;
	err = trs_apply_reservation_request(next->reservation, host_id, request, error);
	if (!err && memcmp(next->reservation, export->metadata.reservation,
			   sizeof(*next->reservation))) {
		trs_add_reservation_receipt(next, epoch, request->command_id);
		err = trs_metadata_store(export, next, error);
		if (!err)
			trs_reservation_apply_change(export, request->action, host_id);
	}
	kfree(next);
	return err;
}

/* Checks that @op may still run. @epoch receives that of its handle, or zero for a reader. */
static int check_sender(struct trs_export *export, struct trs_op *op, __le64 *epoch)
{
	struct trs_handle *handle;
	int err;

	trs_config_lock();
	err = trs_op_find_handle(op, export, &handle);
	if (!err)
		*epoch = handle->writable ? handle->epoch : 0;
	trs_config_unlock();
	return err;
}

/* A read also holds writers_lock, so that it follows a change whose sender has given up. */
static int run_request(struct trs_export *export, struct trs_op *op, struct trs_error *error)
{
	const struct trs_reservation_request *request = &op->admin_cmd->request.reservation;
	const struct trs_reservation_state *state = export->metadata.reservation;
	__le64 epoch = 0;
	int err = check_sender(export, op, &epoch);

	lockdep_assert_held(&export->writers_lock);
	if (err)
		return err;
	if (request->action == TRS_RESERVATION_READ) {
		trs_report_reservation(state, request->first_key_index,
				       &op->admin_cmd->response.reservation);
		return 0;
	}
	if (trs_has_reservation_receipt(state, request->command_id))
		return 0;
	if (!epoch)
		return trs_set_error(error, -EROFS,
				     "a read-only mapping cannot change the reservation of export %.128s",
				     export->name);
	return change_reservation(export, &trs_op_path(op)->session->login.host_id, epoch, request,
				  error);
}

int trs_handle_reservation_cmd(struct trs_op *op, struct trs_error *error)
{
	struct trs_link *link = &trs_op_path(op)->link;
	struct trs_export *export;
	int err;

	if (!(link->features & TRS_FEATURE_RESERVATIONS))
		return trs_link_fail(link, -EPROTO, "RESERVATION on a link without that feature");
	export = trs_op_get_export(op);
	if (!export)
		return -ESTALE;
	trs_export_lock_writers(export);
	err = run_request(export, op, error);
	trs_export_unlock_writers(export);
	/* A resent command waits too. No timeout, since a stalled device may still write. */
	if (!err && op->admin_cmd->request.reservation.action == TRS_RESERVATION_PREEMPT_ABORT)
		wait_event_idle(export->wait, !atomic_read(&export->fenced_writes));
	trs_export_put(export);
	return err;
}
