// SPDX-License-Identifier: GPL-2.0-or-later
/* Checks this host's RDMA ports. */
#include "doctor/doctor.h"
#include "driver/ports.h"
#include "driver/probe.h"
#include "driver/sysfs.h"

constexpr int MAX_RDMA_MTU = 4096;

static void report_port(const struct rdma_port *port,
			void (*print_down)(const char *, const char *))
{
	const char *name = port->interface ?
				   format_string("port %s (%s)", port->name, port->interface) :
				   format_string("port %s", port->name);

	if (!port->active && port->interface)
		print_down(format_string("%s is down", name),
			   format_string("Check its cable, and run: ip link set %s up",
					 port->interface));
	else if (!port->active)
		print_down(format_string("%s is down", name),
			   "Check its cable, and that a subnet manager is running.");
	else if (port->mtu < MAX_RDMA_MTU && port->interface)
		print_advice(format_string("%s has an RDMA MTU of %d, and %d is faster", name,
					   port->mtu, MAX_RDMA_MTU),
			     format_string("If the network supports it, run: ip link set %s mtu %d",
					   port->interface, ROCE_FRAME_MAX));
	else
		print_ok(format_string("%s is up, with an RDMA MTU of %d", name, port->mtu));
	if (port->is_soft_roce)
		print_advice(format_string("%s is Soft-RoCE, and is preferred to TCP", name),
			     "Unless the peer has only RDMA, map with --transport tcp.");
}

static bool has_rdma_only_export(void)
{
	struct list exports = list_exports();

	for (size_t i = 0; i < exports.count; i++)
		if (!is_attribute_set(get_export_dir(exports.item[i]), "tcp"))
			return true;
	return false;
}

/* An inactive port may be uncabled, so it is a fault only if it leaves an export unreachable. */
void check_ports(void)
{
	struct rdma_port *ports = has_rdma_device() ? list_rdma_ports() : nullptr;
	bool any_active = false;

	if (!has_rdma_device())
		print_ok("this host has no RDMA port, so it uses TCP");
	else if (!ports)
		print_fault("this host has RDMA devices, but programs cannot open them",
			    "Install rdma-core and ibverbs-providers, and run: modprobe rdma_ucm");
	for (const struct rdma_port *port = ports; port; port = port->next)
		any_active |= port->active;
	for (const struct rdma_port *port = ports; port; port = port->next)
		report_port(port,
			    any_active || !has_rdma_only_export() ? print_advice : print_fault);
}
