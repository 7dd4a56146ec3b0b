// SPDX-License-Identifier: GPL-2.0-or-later
/*
 * The admin command LABEL, with which a client keeps a few opaque bytes in an export's metadata.
 *
 * A failed link may deliver a command late. It then has a lower sequence than the handle has seen,
 * or a handle that has ended, and so cannot undo a later command.
 */
#include <linux/slab.h>

#include "../../multipath/server/state.h"
#include "../../transport/handshake.h"
#include "export.h"
#include "handle_command.h"
#include "label.h"
#include "metadata.h"
#include "state.h"

static int check_request(struct trs_export *export, struct trs_op *op, struct trs_error *error)
{
	const struct trs_label_request *request = &op->admin_cmd->request.label;
	u64 sequence = le64_to_cpu(request->sequence);
	struct trs_handle *handle;
	int err = trs_op_find_handle(op, export, &handle);

	if (err)
		return err;
	if (sequence < handle->label_sequence)
		return trs_set_error(error, -EEXIST, "LABEL has sequence %llu, but %llu has run",
				     sequence, handle->label_sequence);
	handle->label_sequence = sequence;
	if (request->action == TRS_LABEL_WRITE &&
	    (!handle->writable || handle->epoch != trs_get_sole_writer_epoch(&export->metadata)))
		return trs_set_error(error, -EPERM,
				     "only the sole writer of export %.128s can write its label",
				     export->name);
	return 0;
}

static int store_label(struct trs_export *export, const u8 *label, struct trs_error *error)
{
	struct trs_export_metadata *next = trs_metadata_copy(export);
	int err;

	if (!next)
		return -EAGAIN;
	memcpy(next->label, label, sizeof(next->label));
	err = trs_metadata_store(export, next, error);
	kfree(next);
	return err;
}

int trs_handle_label_cmd(struct trs_op *op, struct trs_error *error)
{
	const struct trs_label_request *request = &op->admin_cmd->request.label;
	struct trs_link *link = &trs_op_path(op)->link;
	struct trs_export *export;
	int err;

	if (!(link->features & TRS_FEATURE_LABEL))
		return trs_link_fail(link, -EPROTO, "LABEL on a link without that feature");
	export = trs_op_get_export(op);
	if (!export)
		return -ESTALE;
	trs_export_lock_writers(export);
	trs_config_lock();
	/* Once the export is not active, another export may own its metadata file. */
	err = trs_export_is_active(export) ? check_request(export, op, error) : -ESTALE;
	trs_config_unlock();
	if (!err && request->action == TRS_LABEL_WRITE)
		err = store_label(export, request->label, error);
	else if (!err)
		memcpy(op->admin_cmd->response.label, export->metadata.label, TRS_LABEL_SIZE);
	trs_export_unlock_writers(export);
	trs_export_put(export);
	return err;
}
