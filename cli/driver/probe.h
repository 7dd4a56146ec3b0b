/* SPDX-License-Identifier: GPL-2.0-or-later */
#ifndef TRSCTL_PROBE_H
#define TRSCTL_PROBE_H

#include "util/text.h"

/* The Ethernet MTU that fits the largest RDMA packet, including its headers. */
constexpr int ROCE_FRAME_MAX = 4200;

struct server_ports {
	const char *rdma, *tcp;
};

/* Each path is canonical. */
const char *get_path_port(const char *path, struct server_ports ports);
int *probe_listeners(struct list paths, struct server_ports ports, int timeout_ms);
int probe_lost_frame_size(const char *path);

#endif
