// SPDX-License-Identifier: GPL-2.0-or-later
/* This host's RDMA ports. */
#include <glob.h>
#include <ifaddrs.h>
#include <infiniband/verbs.h>
#include <stdlib.h>

#include "driver/ports.h"
#include "driver/sysfs.h"
#include "util/address.h"
#include "util/file.h"

int read_interface_integer(const char *interface, const char *name)
{
	return atoi(read_attribute(prefix_root(format_string("/sys/class/net/%s", interface)),
				   name));
}

/* A Soft-RoCE port names its interface even while that is down and has no GID. */
static const char *get_port_interface(const char *device, int port_number)
{
	const char *dir = prefix_root(format_string("/sys/class/infiniband/%s", device));
	const char *name = read_attribute(dir,
					  format_string("ports/%d/gid_attrs/ndevs/0", port_number));

	name = *name ? name : read_attribute(dir, "parent");
	return *name ? name : nullptr;
}

/* Only rdma_rxe and siw have the attribute "parent", and siw is an RNIC. */
static bool is_soft_roce_device(const char *device)
{
	const char *dir = prefix_root(format_string("/sys/class/infiniband/%s", device));

	return has_attribute(dir, "parent") && !strstr(read_attribute(dir, "node_type"), "RNIC");
}

static struct rdma_port **add_ports(struct rdma_port **tail, struct ibv_context *context)
{
	const char *device = ibv_get_device_name(context->device);
	struct ibv_device_attr device_attributes;
	struct ibv_port_attr port_attributes;

	if (ibv_query_device(context, &device_attributes))
		return tail;
	for (int port_number = 1; port_number <= device_attributes.phys_port_cnt; port_number++) {
		if (ibv_query_port(context, port_number, &port_attributes))
			continue;
		*tail = arena_alloc(sizeof(**tail));
		(*tail)->name = format_string("%s/%d", device, port_number);
		(*tail)->interface = get_port_interface(device, port_number);
		(*tail)->active = port_attributes.state == IBV_PORT_ACTIVE;
		(*tail)->is_soft_roce = is_soft_roce_device(device);
		(*tail)->mtu = 128 << port_attributes.active_mtu;
		tail = &(*tail)->next;
	}
	return tail;
}

struct rdma_port *list_rdma_ports(void)
{
	struct ibv_device **devices = ibv_get_device_list(nullptr);
	struct rdma_port *first = nullptr, **tail = &first;

	if (!devices)
		return nullptr;
	for (struct ibv_device **device = devices; *device; device++) {
		struct ibv_context *context = ibv_open_device(*device);

		if (context) {
			tail = add_ports(tail, context);
			ibv_close_device(context);
		}
	}
	ibv_free_device_list(devices);
	return first;
}

/* Needs no user-space verbs provider. Ignores the temporary device of the selftests. */
bool has_rdma_device(void)
{
	struct list devices = list_directory(prefix_root("/sys/class/infiniband"));

	for (size_t i = 0; i < devices.count; i++)
		if (!skip_prefix(devices.item[i], "trst"))
			return true;
	return false;
}

/* Reads only sysfs, so that it needs no user-space verbs provider. */
struct list list_rdma_interfaces(void)
{
	struct list devices = list_directory(prefix_root("/sys/class/infiniband")), interfaces = {};

	for (size_t i = 0; i < devices.count; i++) {
		const char *dir = prefix_root(format_string("/sys/class/infiniband/%s/ports",
							    devices.item[i]));
		struct list port_numbers = list_directory(dir);

		for (size_t n = 0; n < port_numbers.count; n++)
			list_merge(&interfaces,
				   make_list(get_port_interface(devices.item[i],
								atoi(port_numbers.item[n]))));
	}
	return interfaces;
}

static bool is_local_gid(const char *address)
{
	bool found = false;
	glob_t files;

	if (glob(prefix_root("/sys/class/infiniband/*/ports/*/gids/*"), 0, nullptr, &files))
		return false;
	for (size_t i = 0; i < files.gl_pathc && !found; i++) {
		const char *gid = read_file(files.gl_pathv[i], nullptr);

		found = gid &&
			strings_equal(address, normalize_address(format_string("gid:%s", gid)));
	}
	globfree(&files);
	return found;
}

/* @address is canonical. If it has no scope, it matches on any interface. */
bool is_local_address(const char *address)
{
	struct ifaddrs *interfaces;
	bool found = false;

	if (skip_prefix(address, "gid:"))
		return is_local_gid(address);
	address = set_address_type("ip", address);
	if (getifaddrs(&interfaces))
		return false;
	for (struct ifaddrs *entry = interfaces; entry && !found; entry = entry->ifa_next) {
		const char *local = entry->ifa_addr ? format_sockaddr(entry->ifa_addr) : nullptr;

		found = local && (strings_equal(address, local) ||
				  strings_equal(address, split_string(local, "%").item[0]));
	}
	freeifaddrs(interfaces);
	return found;
}
