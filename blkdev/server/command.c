// SPDX-License-Identifier: GPL-2.0-or-later
/* The entry point of admin commands, which keeps those of an export off the paths it denies. */
#include "../../multipath/server/lock.h"
#include "../../multipath/server/session.h"
#include "../../multipath/server/state.h"
#include "access.h"
#include "admission.h"
#include "command.h"
#include "discovery.h"
#include "open.h"
#include "registry.h"

/* An OPEN is admitted in its own steps. */
static int check_path(struct trs_server_path *path, struct trs_op *op, struct trs_error *error)
{
	struct trs_handle *handle;
	struct trs_export *export;
	int err = 0;

	trs_config_lock();
	if (!trs_server_path_is_live(path)) {
		err = -EAGAIN;
	} else if (op->cmd.code == TRS_CLOSE) {
		export = trs_export_find(op->admin_cmd->request.open.name);
		/* A host that has lost its access can still free its writer slot. */
		if (export && trs_export_admits_session(export, path->session))
			err = trs_admit_command(export, path, error);
	} else if (op->cmd.code != TRS_OPEN) {
		handle = xa_load(&path->session->handles, op->cmd.handle);
		err = handle ? trs_admit_command(handle->export, path, error) : 0;
	}
	trs_config_unlock();
	return err;
}

static void describe_denied_paths(struct trs_server_session *session, struct trs_op *op)
{
	__le32 *words = op->admin_cmd->response.denied_links;
	struct trs_handle *handle;
	unsigned int index;

	trs_config_lock();
	handle = xa_load(&session->handles, op->cmd.handle);
	if (handle) {
		for_each_and_bit(index, handle->denied_paths, session->path_indexes, TRS_MAX_LINKS)
			words[index / 32] |= cpu_to_le32(BIT(index % 32));
	}
	trs_config_unlock();
}

/* The command only names the key. Each path that joins with it proves the secret in its login. */
static int handle_change_key(struct trs_server_path *path, const char *name,
			     struct trs_error *error)
{
	struct trs_key *key;
	int err;

	trs_config_lock();
	key = trs_find_key(name);
	if (!trs_server_path_is_live(path))
		err = -EAGAIN;
	else if (!key)
		err = trs_set_error(error, -EACCES, "key %s is not in any export's allow list",
				    name);
	else
		err = trs_admit_key(path->session, key, error);
	if (!err)
		trs_set_next_key(path->session, key);
	trs_config_unlock();
	return err;
}

int trs_run_admin_cmd(struct trs_server_path *path, struct trs_op *op, struct trs_error *error)
{
	int err;

	if (op->cmd.code == TRS_LIST)
		return trs_handle_list(path, op->admin_cmd);
	if (op->cmd.code == TRS_CHANGE_KEY)
		return handle_change_key(path, op->admin_cmd->request.key, error);
	if (!path->session->keeps_denied_paths)
		return trs_handle_admin_cmd(path, op, error);
	err = check_path(path, op, error) ?: trs_handle_admin_cmd(path, op, error);
	if (!err && (op->cmd.code == TRS_OPEN || op->cmd.code == TRS_QUERY ||
		     op->cmd.code == TRS_SET_ACCESS))
		describe_denied_paths(path->session, op);
	return err;
}
