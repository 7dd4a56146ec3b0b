/* SPDX-License-Identifier: GPL-2.0-or-later */
#ifndef TRS_MULTIPATH_SERVER_PATHS_H
#define TRS_MULTIPATH_SERVER_PATHS_H

#include "ops.h"

int trs_server_listen(enum trs_transport_type transport, u16 port,
		      const struct trs_listen_addresses *addresses);
long trs_server_path_count_inflight(const struct trs_server_path *path);
int trs_server_sessions_init(const struct trs_server_events *events,
			     const struct trs_server_sysfs_ops *sysfs_ops);
void trs_server_sessions_close(void);
void trs_server_sessions_exit(void);

#endif
