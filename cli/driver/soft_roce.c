// SPDX-License-Identifier: GPL-2.0-or-later
/* Soft-RoCE: an RDMA port in software, on an Ethernet interface, for peers without TCP. */
#include <net/if.h>

#include "config/config.h"
#include "driver/module.h"
#include "driver/ports.h"
#include "driver/soft_roce.h"
#include "util/file.h"
#include "util/log.h"
#include "util/process.h"

constexpr int ADD_LINK_TIMEOUT_MS = 10000;

static int add_rxe_link(const char *interface)
{
	const char *command = format_string("rdma link add rxe_%s type rxe netdev %s", interface,
					    interface);

	if (run_program(split_string(command, " "), "iproute2", make_deadline(ADD_LINK_TIMEOUT_MS)))
		return log_error(EIO, "cannot set up Soft-RoCE on %s", interface);
	return 0;
}

static int activate_soft_roce(const char *interface)
{
	if (!if_nametoindex(interface))
		return log_error(ENOENT, "network interface %s does not exist", interface);
	if (list_contains(list_rdma_interfaces(), interface))
		return 0;
	return module_load("rdma_rxe") ?: add_rxe_link(interface);
}

/* Holds config_lock(), since the systemd units for exports and for maps both call this. */
int soft_roce_apply(const char *interface)
{
	struct settings config;
	int result = config_lock() ?: config_read(CONFIG_SOFT_ROCE, interface, &config) ?:
		     activate_soft_roce(interface);

	config_unlock();
	return result;
}

int soft_roce_set_up(const char *interface)
{
	struct settings config;
	int result = config_lock() ?: config_read_or_init(CONFIG_SOFT_ROCE, interface, &config) ?:
		     activate_soft_roce(interface) ?:
		     config_write(CONFIG_SOFT_ROCE, interface, &config);

	config_unlock();
	if (!result)
		log_notice("Soft-RoCE is enabled on %s, and %s enables it at boot", interface,
			   config_get_path(CONFIG_SOFT_ROCE, interface));
	return result;
}
