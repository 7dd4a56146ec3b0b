/* SPDX-License-Identifier: GPL-2.0-or-later */
#ifndef TRSCTL_DISCOVER_H
#define TRSCTL_DISCOVER_H

#include "driver/probe.h"

struct discovery {
	const char *servers;
	const char *transport;		/* "rdma", "tcp" or "any" */
	struct server_ports ports;
	struct list session_paths;	/* are not probed */
};

struct list resolve_servers(const char *servers);
int list_candidate_paths(const char *servers, const char *transport, struct list *paths);
int discover_paths(const struct discovery *request, struct list *paths);

#endif
