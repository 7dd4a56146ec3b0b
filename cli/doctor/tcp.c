// SPDX-License-Identifier: GPL-2.0-or-later
/* Checks the server's TCP listener, and the prerequisites of TLS. */
#include <netinet/tcp.h>
#include <stdio.h>
#include <stdlib.h>

#include "config/config.h"
#include "doctor/doctor.h"
#include "driver/module.h"
#include "driver/ports.h"
#include "driver/tls.h"
#include "util/file.h"

/* @table is in the format of /proc/net/tcp. */
static bool has_listener_in(const char *table, unsigned int port)
{
	FILE *file = fopen(prefix_root(table), "re");
	unsigned int local_port, state;
	bool found = false;
	char line[256];

	if (!file)
		return false;
	while (!found && fgets(line, sizeof(line), file))
		found = sscanf(line, "%*d: %*[0-9A-F]:%x %*s %x", &local_port, &state) == 2 &&
			local_port == port && state == TCP_LISTEN;
	fclose(file);
	return found;
}

static bool has_listener(const char *port)
{
	return has_listener_in("/proc/net/tcp6", atoi(port)) ||
	       has_listener_in("/proc/net/tcp", atoi(port));
}

static void check_listener(void)
{
	struct list exports = list_exports(), tcp_exports = {};
	const char *port = get_server_tcp_port();

	for (size_t i = 0; i < exports.count; i++) {
		if (is_attribute_set(get_export_dir(exports.item[i]), "tcp"))
			list_add(&tcp_exports, exports.item[i]);
		else if (!has_rdma_device())
			print_fault(format_string("export %s accepts only RDMA", exports.item[i]),
				    "Repeat its trsctl export command with --tcp.");
	}
	if (tcp_exports.count && has_listener(port))
		print_ok(format_string("the server listens on TCP port %s, for %s", port,
				       join_strings(tcp_exports, ", ")));
	else if (tcp_exports.count)
		print_fault(format_string("the server does not listen on TCP port %s", port),
			    "Run trsctl doctor in the host's initial network namespace, and see dmesg.");
	else if (*port && has_listener(port))
		print_advice(format_string("another service listens on TCP port %s", port),
			     "Before trsctl export --tcp, set trs_server's parameter tcp_port.");
}

static bool has_saved_tls(enum config_kind kind)
{
	struct settings config;
	struct list names;

	config_list(kind, &names);
	for (size_t i = 0; i < names.count; i++)
		if (!config_read_quietly(kind, names.item[i], &config) &&
		    settings_is_enabled(&config, OPT_TLS))
			return true;
	return false;
}

/* A missing prerequisite is a fault only on a host that uses TLS. */
static void check_tls(void)
{
	bool is_required = is_tls_in_use() || has_saved_tls(CONFIG_EXPORT) ||
			   has_saved_tls(CONFIG_MAP);
	auto print_missing = is_required ? print_fault : print_advice;

	if (!has_kernel_tls())
		print_missing(format_string("trs has no TLS on kernel %s", get_running_kernel()),
			      "For --tls, boot " TLS_KERNEL_REQUIREMENT ".");
	else if (!is_tlshd_running())
		print_missing("tlshd is not running",
			      "For --tls, install ktls-utils, and run: systemctl enable --now tlshd");
	else
		print_ok("the kernel has TLS, and tlshd is running");
}

/* check_modules() reports a missing trs_tcp. */
void check_tcp(void)
{
	bool is_installed = get_module_info(get_running_kernel(), "trs_tcp", "version");

	if (is_installed)
		print_ok("the TCP transport, trs_tcp, is installed");
	check_listener();
	if (is_installed)
		check_tls();
}
