/* SPDX-License-Identifier: GPL-2.0-or-later */
#ifndef TRSCTL_PORTS_H
#define TRSCTL_PORTS_H

#include "util/text.h"

struct rdma_port {
	struct rdma_port *next;
	const char *name;	/* DEVICE/NUMBER */
	const char *interface;	/* NULL on InfiniBand */
	bool active;
	bool is_soft_roce;
	int mtu;
};

struct rdma_port *list_rdma_ports(void);
bool has_rdma_device(void);
struct list list_rdma_interfaces(void);
bool is_local_address(const char *address);
int read_interface_integer(const char *interface, const char *name);

#endif
