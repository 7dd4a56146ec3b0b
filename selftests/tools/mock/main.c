// SPDX-License-Identifier: GPL-2.0-or-later
/*
 * A peer for the selftests that injects protocol violations. The commands use the native protocol
 * through native.h, on rdma_link.c or tcp_link.c. ibtrs.c uses the queue pair of conn.c directly.
 */
#include "mock.h"
#include "native.h"

static const struct command {
	const char *name;
	void (*run)(char **args);
	int nr_args;
	const char *usage;
} commands[] = {
	{ "violate", run_client_violations, 4, "EXPORT HEALTHY-ADDRESS ADDRESS VIOLATION..." },
	{ "check-handshakes", run_handshake_checks, 1, "ADDRESS" },
	{ "check-access", run_access_checks, 3, "ADDRESS EXPORT READ-ONLY-EXPORT" },
	{ "check-label", run_label_checks, 2, "ADDRESS EXPORT" },
	{ "check-stale-data", run_stale_data_checks, 4,
	  "ADDRESS EXPORT FAILING-EXPORT NULL-BLK-EXPORT" },
	{ "check-auth", run_auth_checks, 4, "ADDRESS EXPORT KEY-NAME SECRET" },
	{ "exhaust-pending", run_exhaust_pending, 4, "ADDRESS SOURCE SOURCE SOURCE" },
	{ "skip-login", run_skip_login, 1, "ADDRESS" },
	{ "connect-denied", run_connect_denied, 1, "ADDRESS" },
	{ "occupy-port", run_occupy_port, 3, "ADDRESS SOCKET-COUNT SECONDS" },
	{ "check-ibtrs", run_ibtrs_checks, 3, "ADDRESS EXPORT OTHER-EXPORT" },
	{ "serve", run_server, 3, "ADDRESS PORT SECRET [VIOLATION...]" },
	{}
};

int main(int argc, char **argv)
{
	const struct command *command;

	setlinebuf(stdout);
	if (argc > 1 && !strcmp(argv[1], "--tcp")) {
		transport = &tcp_transport;
		argv++;
		argc--;
	}
	for (command = commands; command->name; command++) {
		if (argc >= 2 + command->nr_args && !strcmp(argv[1], command->name)) {
			command->run(argv + 2);
			return 0;
		}
	}
	for (command = commands; command->name; command++)
		fprintf(stderr, "usage: trs-mock [--tcp] %s %s\n", command->name, command->usage);
	return 2;
}
