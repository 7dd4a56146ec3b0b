// SPDX-License-Identifier: GPL-2.0-or-later
/* For admin commands that act on a handle's export under its writers_lock. */
#include "../../multipath/server/lock.h"
#include "../../multipath/server/state.h"
#include "handle_command.h"

/* Returns the export of @op's handle with a reference, or NULL. */
struct trs_export *trs_op_get_export(struct trs_op *op)
{
	struct trs_export *export = NULL;
	struct trs_handle *handle;

	trs_config_lock();
	handle = xa_load(&trs_op_path(op)->session->handles, op->cmd.handle);
	if (handle) {
		export = handle->export;
		kref_get(&export->ref);
	}
	trs_config_unlock();
	return export;
}

/* Sets *@handle if @op may still run. Returns -EAGAIN or -ESTALE otherwise. */
int trs_op_find_handle(struct trs_op *op, struct trs_export *export, struct trs_handle **handle)
{
	struct trs_server_path *path = trs_op_path(op);

	trs_assert_config_locked();
	*handle = xa_load(&path->session->handles, op->cmd.handle);
	if (!trs_server_path_is_live(path))
		return -EAGAIN;
	return *handle && (*handle)->export == export ? 0 : -ESTALE;
}
