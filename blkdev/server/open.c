// SPDX-License-Identifier: GPL-2.0-or-later
/* The admin commands OPEN, QUERY, SET_ACCESS and CLOSE. */
#include <linux/slab.h>

#include "../../multipath/server/lock.h"
#include "../../multipath/server/state.h"
#include "access_mode.h"
#include "admission.h"
#include "device.h"
#include "export.h"
#include "handle.h"
#include "label.h"
#include "metadata.h"
#include "open.h"
#include "probe.h"
#include "registry.h"
#include "reservation.h"
#include "state.h"
#include "throttle.h"
#include "writers.h"

#define MAX_HANDLES	4096

/* Checked before the wait for a grant, and again after it. */
static int check_open(struct trs_export *export, struct trs_server_path *path,
		      const struct trs_open *open, struct trs_error *error)
{
	struct trs_server_session *session = path->session;
	int err;

	trs_assert_config_locked();
	if (!trs_server_path_is_live(path))
		return -EAGAIN;
	if (!export || !trs_export_is_active(export))
		return trs_set_error(error, -ENOENT, "the server has no export named %.200s",
				     open->name);
	err = trs_admit_open(export, path, open, error);
	if (err || !trs_server_path_is_live(path))
		return err ?: -EAGAIN;
	if (!uuid_is_null(&open->uuid) && !uuid_equal(&open->uuid, &export->uuid))
		return trs_set_error(error, -EMEDIUMTYPE,
				     "export %.100s is a different disk: uuid is %pUb, expected %pUb",
				     export->name, &export->uuid, &open->uuid);
	trs_device_rescan(export);
	if (export->state == TRS_EXPORT_NO_DEVICE)
		return trs_set_error(error, -ENODEV, "the device of export %.200s was removed",
				     export->name);
	err = open->access != TRS_ACCESS_RO ? trs_check_writable(export, open->epoch, error) : 0;
	if (err)
		return err;
	if (session->nr_handles >= MAX_HANDLES)
		return trs_set_error(error, -EUSERS,
				     "session handle limit reached (maximum %d disks)",
				     MAX_HANDLES);
	return 0;
}

static int lock_and_check_open(struct trs_export *export, struct trs_server_path *path,
			       const struct trs_open *open, struct trs_error *error)
{
	int err;

	trs_config_lock();
	err = check_open(export, path, open, error);
	trs_config_unlock();
	return err;
}

static void describe_handle(const struct trs_handle *handle, struct trs_admin_response *response)
{
	struct trs_rate_limits limits = trs_export_get_limits(handle->export);

	trs_export_describe(handle, &response->disk);
	response->limits = trs_encode_limits(&limits);
}

/* With @is_resume it needs no writers_lock, and returns -ESTALE if the open needs a grant. */
static int bind_handle(struct trs_export *export, struct trs_op *op, __le64 epoch, bool is_resume,
		       struct trs_error *error)
{
	struct trs_handle *handle = kzalloc(sizeof(*handle), GFP_KERNEL);
	const struct trs_open *open = &op->admin_cmd->request.open;
	struct trs_server_path *path = trs_op_path(op);
	struct trs_server_session *session = path->session;
	int err;

	if (!handle)
		return -ENOMEM;
	*handle = (struct trs_handle) {
		.export = export,
		.writable = open->access != TRS_ACCESS_RO,
		.queried = true,
		.session = session,
		.id = op->cmd.handle,
		.mapping_id = open->mapping_id,
		.epoch = epoch,
	};
	trs_config_lock();
	err = check_open(export, path, open, error);
	if (!err && is_resume && !trs_writer_try_resume(export, session, open))
		err = -ESTALE;
	if (!err) {
		trs_handles_end_mapping(export, session, open->mapping_id);
		err = trs_admit_handle(handle);
	}
	if (!err)
		describe_handle(handle, &op->admin_cmd->response);
	trs_config_unlock();
	if (err)
		kfree(handle);
	if (err == -EBUSY)
		return trs_set_error(error, -EINVAL, "handle %u is already in use", op->cmd.handle);
	return err;
}

/* Skips a resuming writer (epoch != 0), whose grant predates any duplicate host. */
static int check_duplicate_host(struct trs_export *export, struct trs_op *op,
				struct trs_error *error)
{
	return op->admin_cmd->request.open.epoch ? 0 :
	       trs_check_duplicate_host(export, trs_op_path(op)->session, error);
}

static int open_export(struct trs_export *export, struct trs_op *op, struct trs_error *error)
{
	const struct trs_open *open = &op->admin_cmd->request.open;
	struct trs_server_path *path = trs_op_path(op);
	__le64 epoch = 0;
	/* The first duplicate-host check may take PROBE_TIMEOUT, so it runs without a lock. */
	int err = lock_and_check_open(export, path, open, error) ?:
		  check_duplicate_host(export, op, error);

	if (err || open->access == TRS_ACCESS_RO)
		return err ?: bind_handle(export, op, 0, false, error);

	/* A frozen state_dir can block the holder of writers_lock, but must not block a resume. */
	err = open->epoch ? bind_handle(export, op, open->epoch, true, error) : -ESTALE;
	if (err != -ESTALE)
		return err;

	/* Held until the handle exists, to exclude a revoke or an OPEN by a duplicate host. */
	trs_export_lock_writers(export);
	err = lock_and_check_open(export, path, open, error) ?:
	      check_duplicate_host(export, op, error) ?:
	      trs_writer_grant(export, path->session, open, false, &epoch, error) ?:
	      bind_handle(export, op, epoch, false, error);
	trs_export_unlock_writers(export);
	return err;
}

/* Succeeds for an unknown mapping_id, since the OPEN may never have arrived. */
static int close_export(struct trs_export *export, struct trs_op *op, struct trs_error *error)
{
	struct trs_server_session *session = trs_op_path(op)->session;
	__le32 mapping_id = op->admin_cmd->request.open.mapping_id;

	if (!export)
		return 0;
	trs_config_lock();
	trs_handles_end_mapping(export, session, mapping_id);
	trs_config_unlock();
	return trs_writer_release(export, session, mapping_id, error);
}

static int query_handle(struct trs_server_session *session, struct trs_op *op)
{
	struct trs_handle *handle;

	trs_config_lock();
	handle = xa_load(&session->handles, op->cmd.handle);
	if (handle) {
		handle->queried = true;
		describe_handle(handle, &op->admin_cmd->response);
	}
	trs_config_unlock();
	return handle ? 0 : -ESTALE;
}

/* For a CLOSE that carries only the handle @id, which may have ended. */
static struct trs_export *find_export_by_handle(struct trs_server_session *session, u32 id)
{
	struct trs_handle *handle = xa_load(&session->handles, id);
	struct trs_export *export;

	if (handle)
		return handle->export;
	list_for_each_entry(export, &trs_exports, node) {
		if (trs_export_is_active(export) &&
		    session->protocol->get_export_handle(export->name) == id)
			return export;
	}
	return NULL;
}

/* A repeated OPEN only describes the export again, so I/O in flight is unaffected. */
static bool try_reopen_handle(struct trs_server_session *session, struct trs_op *op)
{
	struct trs_handle *handle;
	bool is_open;

	trs_config_lock();
	handle = xa_load(&session->handles, op->cmd.handle);
	if (handle)
		trs_device_rescan(handle->export);
	handle = xa_load(&session->handles, op->cmd.handle);
	is_open = handle && !strcmp(handle->export->name, op->admin_cmd->request.open.name);
	if (is_open)
		describe_handle(handle, &op->admin_cmd->response);
	trs_config_unlock();
	return is_open;
}

int trs_handle_admin_cmd(struct trs_server_path *path, struct trs_op *op, struct trs_error *error)
{
	bool by_handle = !trs_protocol_has(path->session->protocol, TRS_CAP_EPOCHS);
	struct trs_export *export;
	int err;

	if (op->cmd.code == TRS_QUERY)
		return query_handle(path->session, op);
	if (op->cmd.code == TRS_SET_ACCESS)
		return trs_set_handle_access(op, error) ?: query_handle(path->session, op);
	if (op->cmd.code == TRS_LABEL)
		return trs_handle_label_cmd(op, error);
	if (op->cmd.code == TRS_RESERVATION)
		return trs_handle_reservation_cmd(op, error);
	if (by_handle && op->cmd.code == TRS_OPEN && try_reopen_handle(path->session, op))
		return 0;
	trs_config_lock();
	export = by_handle && op->cmd.code == TRS_CLOSE ?
		 find_export_by_handle(path->session, op->cmd.handle) :
		 trs_export_find(op->admin_cmd->request.open.name);
	if (export)
		kref_get(&export->ref);
	trs_config_unlock();
	err = op->cmd.code == TRS_OPEN ? open_export(export, op, error) :
					 close_export(export, op, error);
	if (export)
		trs_export_put(export);
	return err;
}
