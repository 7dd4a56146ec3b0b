// SPDX-License-Identifier: GPL-2.0-or-later
/*
 * Changes of an open handle's access mode (SET_ACCESS), and of the modes that an export admits.
 *
 * A handle changes in place, so its I/O continues. A SET_ACCESS may be repeated, with the same
 * result.
 */
#include "../../multipath/server/state.h"
#include "access_mode.h"
#include "device.h"
#include "export.h"
#include "handle.h"
#include "metadata.h"
#include "probe.h"
#include "writers.h"

/* A writer (@epoch is not zero) accepts a read-only device, since it may become writable again. */
int trs_check_writable(const struct trs_export *export, __le64 epoch, struct trs_error *error)
{
	if (export->read_only)
		return trs_set_error(error, -EROFS, "export %.200s is read-only", export->name);
	if (!epoch && trs_export_device_is_read_only(export))
		return trs_set_error(error, -EROFS, "the device of export %.200s is read-only",
				     export->name);
	return 0;
}

/* Returns the handle of @op or an ERR_PTR(). A faulty client could reuse its ID, hence @export. */
static struct trs_handle *find_handle(struct trs_op *op, const struct trs_export *export)
{
	struct trs_server_path *path = trs_op_path(op);
	struct trs_handle *handle = xa_load(&path->session->handles, op->cmd.handle);

	trs_assert_config_locked();
	/* After a FENCE, the client may have sent a newer command. */
	if (!trs_server_path_is_live(path))
		return ERR_PTR(-EAGAIN);
	if (!handle || (export && handle->export != export) ||
	    handle->mapping_id != op->admin_cmd->request.open.mapping_id)
		return ERR_PTR(-ESTALE);
	return handle;
}

static int update_handle(struct trs_export *export, struct trs_op *op, __le64 epoch)
{
	struct trs_handle *handle;

	trs_config_lock();
	handle = find_handle(op, export);
	if (!IS_ERR(handle))
		trs_handle_set_epoch(handle, epoch);
	trs_config_unlock();
	return PTR_ERR_OR_ZERO(handle);
}

static int check_write_access(struct trs_export *export, struct trs_op *op, struct trs_error *error)
{
	struct trs_handle *handle;
	__le64 epoch;
	int err;

	trs_config_lock();
	trs_device_rescan(export);
	handle = find_handle(op, export);
	epoch = IS_ERR(handle) ? 0 : handle->epoch;
	err = PTR_ERR_OR_ZERO(handle) ?: trs_check_writable(export, epoch, error);
	trs_config_unlock();
	if (err || epoch)
		return err;
	return trs_check_duplicate_host(export, trs_op_path(op)->session, error);
}

static int grant_write_access(struct trs_export *export, struct trs_op *op, struct trs_error *error)
{
	struct trs_open *open = &op->admin_cmd->request.open;
	/* The first check may wait for a probe, so it runs without writers_lock. */
	int err = check_write_access(export, op, error);
	__le64 epoch;

	if (err)
		return err;
	open->epoch = 0;
	open->flags = 0;
	trs_export_lock_writers(export);
	err = check_write_access(export, op, error) ?:
	      trs_writer_grant(export, trs_op_path(op)->session, open, true, &epoch, error) ?:
	      update_handle(export, op, epoch);
	trs_export_unlock_writers(export);
	return err;
}

static int release_write_access(struct trs_export *export, struct trs_op *op,
				struct trs_error *error)
{
	return update_handle(export, op, 0) ?:
	       trs_writer_release(export, trs_op_path(op)->session,
				  op->admin_cmd->request.open.mapping_id, error);
}

int trs_set_handle_access(struct trs_op *op, struct trs_error *error)
{
	struct trs_export *export = NULL;
	struct trs_handle *handle;
	int err;

	trs_config_lock();
	handle = find_handle(op, NULL);
	if (!IS_ERR(handle)) {
		export = handle->export;
		kref_get(&export->ref);
	}
	trs_config_unlock();
	if (!export)
		return PTR_ERR(handle);
	err = op->admin_cmd->request.open.access == TRS_ACCESS_RO ?
	      release_write_access(export, op, error) : grant_write_access(export, op, error);
	trs_export_put(export);
	return err;
}

static int report_writer(const struct trs_export *export, const char *change,
			 struct trs_error *error)
{
	const struct trs_writer *writer = export->metadata.writers;

	return trs_set_error(error, -EBUSY,
			     "cannot set %s: export %.48s has %u %swriter(s), including host %.48s (%pUb)",
			     change, export->name, export->metadata.nr_writers,
			     trs_writer_is_shared(writer) ? "shared " : "", writer->hostname,
			     &writer->host_id);
}

/* Requires writers_lock, which excludes a grant. */
int trs_change_read_only(struct trs_export *export, bool is_read_only, struct trs_error *error)
{
	int err;

	lockdep_assert_held(&export->writers_lock);
	if (is_read_only == export->read_only)
		return 0;
	if (is_read_only && trs_metadata_has_writer(&export->metadata))
		return report_writer(export, "access_mode=ro", error);
	/* The barrier of a revoke that timed out. */
	if (trs_export_blocks_io(export))
		return trs_set_error(error, -EBUSY,
				     "export %.128s waits for the last writes of a former writer",
				     export->name);
	err = trs_device_set_writable(export, !is_read_only, error);
	if (err)
		return err;
	trs_config_lock();
	WRITE_ONCE(export->read_only, is_read_only);
	trs_config_unlock();
	pr_info("export %s: access_mode is now %s\n", export->name, is_read_only ? "ro" : "rw");
	return 0;
}

/* Requires writers_lock, which excludes a grant. */
int trs_change_shared(struct trs_export *export, bool is_shared, struct trs_error *error)
{
	lockdep_assert_held(&export->writers_lock);
	if (is_shared == export->shared)
		return 0;
	if (!is_shared && trs_metadata_has_shared_writers(&export->metadata))
		return report_writer(export, "shared=0", error);
	trs_config_lock();
	WRITE_ONCE(export->shared, is_shared);
	trs_config_unlock();
	pr_info("export %s: shared is now %d\n", export->name, is_shared);
	return 0;
}
