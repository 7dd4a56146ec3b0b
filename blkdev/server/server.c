// SPDX-License-Identifier: GPL-2.0-or-later
/* Starting the server, and stopping it in order. */
#include "../../multipath/server/paths.h"
#include "../../transport/registry.h"
#include "access.h"
#include "admission.h"
#include "command.h"
#include "export.h"
#include "file_io.h"
#include "handle.h"
#include "io.h"
#include "registry.h"
#include "server.h"

static const struct trs_server_events events = {
	.op_size = sizeof(struct trs_io),
	.io = trs_io_request,
	.fetched = trs_io_fetched,
	.free_op = trs_io_free,
	.admin_cmd = trs_run_admin_cmd,
	.may_connect = trs_may_connect,
	.find_key = trs_find_key,
	.may_join = trs_may_join,
	.path_joining = trs_admit_path,
	.path_fenced = trs_handles_fence,
	.session_ended = trs_handles_end_session,
};

/**
 * trs_server_start() - initialize the server, which listens once it has an export
 * @config: must stay valid until trs_server_stop() returns
 *
 * Context: Module initialization.
 * Return: 0 or -ENOMEM.
 */
int trs_server_start(const struct trs_server_config *config)
{
	int err = trs_file_workqueues_init();

	if (err)
		return err;
	trs_server = config;
	err = trs_server_sessions_init(&events, &config->session_sysfs_ops);
	if (err)
		trs_file_workqueues_exit();
	else
		trs_transports_get();
	return err;
}

/**
 * trs_server_stop() - remove all exports, close all paths and free the server
 *
 * Context: Module exit. Waits with no timeout for I/O that is in a device.
 */
void trs_server_stop(void)
{
	trs_exports_stop();
	trs_server_sessions_close();
	trs_exports_exit();
	trs_server_sessions_exit();
	trs_file_workqueues_exit();
	trs_transports_put();
}
