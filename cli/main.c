// SPDX-License-Identifier: GPL-2.0-or-later
/* Command-line parsing and command dispatch. */
#include <getopt.h>
#include <locale.h>
#include <stdio.h>

#include "commands/command.h"
#include "util/log.h"

constexpr size_t MAX_ARGUMENTS = 1000;
/* Added to option IDs, so that they do not collide with getopt's '?' and ':'. */
constexpr int OPTION_CODE_BASE = 256;

static const struct command {
	const char *name, *usage, *summary;
	int (*run)(struct list arguments, struct settings *options);
	size_t min_arguments, max_arguments;
	uint64_t options;
	const char *heading;
	bool parses_own_options;
} commands[] = {
	{ "export", "NAME DEVICE", "export a block device or an image file", cmd_export, 2, 2,
	  EXPORT_OPTIONS | OPTION(SAVE), .heading = "Server" },
	{ "unexport", "NAME", "remove an export", cmd_unexport, 1, 1,
	  .options = OPTION(FORCE) | OPTION(FORGET) },
	{ "allow", "NAME RULE...", "allow NETWORK, key:NAME[@NETWORK] or any", cmd_allow, 2,
	  .max_arguments = MAX_ARGUMENTS },
	{ "deny", "NAME RULE...", "remove rules, with immediate effect", cmd_deny, 2,
	  .max_arguments = MAX_ARGUMENTS },
	{ "listen", "[ADDRESS...|any]", "show or choose the addresses that accept paths",
	  cmd_listen, 0, MAX_ARGUMENTS, .options = OPTION(SAVE) },
	{ "revoke", "NAME HOST|all", "fence a writer, to allow a takeover", cmd_revoke, 2,
	  .max_arguments = 2 },
	{ "readmit", "NAME HOST|all", "allow a revoked host to write again", cmd_readmit, 2,
	  .max_arguments = 2 },
	{ "acknowledge", "NAME", "clear the export's data_loss flag", cmd_acknowledge, 1,
	  .max_arguments = 1 },
	{ "clear-reservation", "NAME", "remove its reservation and all keys",
	  cmd_clear_reservation, 1, .max_arguments = 1 },
	{ "key", "ACTION [NAME]...", "new, import, show, remove, list, rotate or retire", cmd_key,
	  1, 3, .options = OPTION(FORCE) },
	{ "map", "SERVER EXPORT", "map an export and print its device", cmd_map, 2, 2,
	  MAP_OPTIONS | OPTION(SESSION) | OPTION(SAVE) | OPTION(READMIT), .heading = "Client" },
	{ "list", "SERVER", "list the exports that this host may open", cmd_list, 1, 1,
	  .options = OPTION(JSON) | OPTION(KEY) | OPTION(TLS) | OPTION(TRANSPORT) | OPTION(PATH) |
		     OPTION(PORT) | OPTION(TCP_PORT) | OPTION(TOS) | OPTION(PKEY) },
	{ "unmap", "DISK", "remove a mapped disk", cmd_unmap, 1, 1,
	  .options = OPTION(FORCE) | OPTION(FORGET) },
	{ "remap", "DISK|--all", "reopen a failed disk, accepting data loss", cmd_remap, 0, 1,
	  .options = OPTION(ALL) },
	{ "mirror", "ACTION NAME [LEG...]", "create, start, stop, replace, grow or verify",
	  cmd_mirror, 1, MAX_ARGUMENTS,
	  .options = MIRROR_OPTIONS | OPTION(SAVE) | OPTION(SOURCE) | OPTION(SIZE) |
		     OPTION(READMIT) | OPTION(FORCE) | OPTION(FORGET) },
	{ "path", "ACTION SESSION PATH...", "add, remove, disconnect, reconnect or set", cmd_path,
	  3, MAX_ARGUMENTS, .options = OPTION(FORCE) | OPTION(PRIORITY) | OPTION(TRANSPORT) },
	{ "policy", "SESSION [POLICY]", "round-robin, min-inflight or min-latency", cmd_policy, 1,
	  .max_arguments = 2 },
	{ "set", "SESSION|DISK|EXPORT", "change its settings", cmd_set, 1, 1,
	  .options = TUNABLE_OPTIONS | OPTION(DISK_NO_PATH_TIMEOUT) | LIMIT_OPTIONS |
		     OPTION(READ_ONLY) | OPTION(ACCESS_MODE) | OPTION(SHARED) },
	{ "status", "[EXPORT]", "show the state and list problems", cmd_status, 0, 1,
	  OPTION(JSON), .heading = "Monitoring" },
	{ "stats", "[SESSION|EXPORT]", "show or reset the counters", cmd_stats, 0, 1,
	  .options = OPTION(JSON) | OPTION(RESET) },
	{ "top", "", "show the rates of exports, clients and paths", cmd_top,
	  .options = OPTION(INTERVAL) | OPTION(COUNT) },
	{ "monitor", "", "print events as they happen", cmd_monitor,
	  .options = OPTION(JSON) | OPTION(COUNT) },
	{ "metrics", "", "print metrics in Prometheus format", .run = cmd_metrics },
	{ "doctor", "[SERVER]", "diagnose this host and suggest fixes", cmd_doctor, 0, 1,
	  .options = OPTION(PORT) | OPTION(TCP_PORT) | OPTION(TRANSPORT) | OPTION(SOFT_ROCE) },
	{ "selftest", "", "test the installed modules", cmd_selftest,
	  .options = OPTION(KERNEL) | OPTION(VM) },
	{ "check-hardware", "SERVER EXPORT", "verify data and failover on a scratch export",
	  cmd_check_hardware, .parses_own_options = true },
	{ "apply", "[exports|maps]", "activate the saved configuration", cmd_apply, 0, 1,
	  OPTION(WAIT) | OPTION(CHECK), .heading = "Boot and shutdown" },
	{ "stop", "", "unmap idle disks and remove all exports", cmd_stop,
	  .options = OPTION(PREPARE) },
	{ "udev", "", "test if a device is exported (for udev)", .run = cmd_udev },
};

static int print_commands(void)
{
	puts("Usage: trsctl COMMAND [ARGUMENT]... [OPTION]...\n"
	     "Export, map and monitor multipath disks over RDMA and TCP. For example:\n\n"
	     "    server# trsctl export vol /dev/vg/vol --allow 192.0.2.0/24 --save\n"
	     "    client# trsctl map server vol --save");
	for (const struct command *command = commands; command < commands + ARRAY_SIZE(commands);
	     command++) {
		if (command->heading)
			printf("\n%s:\n", command->heading);
		printf("  %-30s%s\n", format_string("%s %s", command->name, command->usage),
		       command->summary);
	}
	puts("\nExit status: 0 success, 1 failure, 2 invalid argument or file, 3 problem found\n"
	     "(status, doctor), 4 not found, 5 in use, 6 permission denied, 7 unreachable.\n"
	     "See also: trsctl COMMAND --help, trsctl --version, man trsctl.");
	return 0;
}

static const char *format_usage(const struct command *command)
{
	return trim_whitespace(format_string("trsctl %s %s", command->name, command->usage));
}

static int print_options(const struct command *command)
{
	printf("Usage: %s [OPTION]...\n  %s\n\n", format_usage(command), command->summary);
	for (int id = OPT_NONE + 1; id < NR_OPTIONS; id++) {
		const struct option_type *type = &option_types[id];

		if (is_option_in_set(command->options | OPTION(HELP), id))
			printf("  --%-29s%s\n",
			       format_string("%s %s", type->name, type->argument ?: ""),
			       type->help);
	}
	return 0;
}

static int parse_options(const struct command *command, int argc, char **argv,
			 struct settings *options)
{
	struct option long_options[NR_OPTIONS] = {}, *next = long_options;
	int option_code, result = 0;

	for (int id = OPT_NONE + 1; id < NR_OPTIONS; id++)
		if (is_option_in_set(command->options | OPTION(HELP), id))
			*next++ = (struct option){ option_types[id].name,
						   option_types[id].argument ? required_argument :
									       optional_argument,
						   nullptr, OPTION_CODE_BASE + id };
	while (!result &&
	       (option_code = getopt_long(argc, argv, ":h", long_options, nullptr)) != -1) {
		if (option_code == ':')
			return log_error(EINVAL, "option %s requires a value", argv[optind - 1]);
		if (option_code == '?')
			return log_error(EINVAL, "%s has no option %s; see trsctl %s --help",
					 command->name,
					 optopt && optopt < OPTION_CODE_BASE ?
						 format_string("-%c", optopt) :
						 argv[optind - 1],
					 command->name);
		result = settings_parse(options,
					option_code == 'h' ? OPT_HELP :
							     option_code - OPTION_CODE_BASE,
					optarg ?: "yes", "--", nullptr);
	}
	return result;
}

static int run_command(const struct command *command, int argc, char **argv)
{
	struct settings options = {};
	struct list arguments = {};
	int result;

	if (command->parses_own_options)
		return command->run((struct list){ (const char **)argv + 1, argc - 1 }, &options);
	result = parse_options(command, argc, argv, &options);
	if (result)
		return result;
	if (settings_is_enabled(&options, OPT_HELP))
		return print_options(command);
	for (int i = optind; i < argc; i++)
		list_add(&arguments, argv[i]);
	if (arguments.count < command->min_arguments || arguments.count > command->max_arguments ||
	    list_contains(arguments, ""))
		return log_error(EINVAL, "usage: %s; see trsctl %s --help", format_usage(command),
				 command->name);
	return command->run(arguments, &options);
}

static int dispatch_command(int argc, char **argv)
{
	const char *name = strings_equal(argv[0], "keys") ? "key" : argv[0];

	if (!name)
		return log_error(EINVAL, "missing COMMAND; see trsctl --help");
	if (strings_equal(name, "--help") || strings_equal(name, "-h") ||
	    strings_equal(name, "help"))
		return print_commands();
	if (strings_equal(name, "--version")) {
		puts("trsctl " TRS_VERSION);
		return 0;
	}
	for (size_t i = 0; i < ARRAY_SIZE(commands); i++)
		if (strings_equal(name, commands[i].name))
			return run_command(&commands[i], argc, argv);
	return log_error(EINVAL, "unknown command \"%s\"; see trsctl --help", name);
}

int main(int argc, char **argv)
{
	int result;

	/* Only for the tree's line-drawing characters; numbers stay in the C locale. */
	setlocale(LC_CTYPE, "");
	result = dispatch_command(argc - 1, argv + 1);
	if (fflush(stdout) || ferror(stdout))
		result = log_error(EIO, "cannot write to standard output: %m");
	return get_exit_status(result);
}
