// SPDX-License-Identifier: GPL-2.0-or-later
/* The doctor command: runs the host checks and prints their findings. */
#include <stdio.h>

#include "commands/command.h"
#include "doctor/doctor.h"
#include "driver/soft_roce.h"
#include "util/log.h"

static bool has_fault;

static void print_finding(const char *severity, const char *finding, const char *remedy)
{
	printf("%-7s%s\n", severity, sanitize_string(finding));
	if (remedy)
		printf("%-7s%s\n", "", sanitize_string(remedy));
	fflush(stdout);
}

void print_ok(const char *finding)
{
	print_finding("ok", finding, nullptr);
}

void print_advice(const char *finding, const char *remedy)
{
	print_finding("note", finding, remedy);
}

void print_fault(const char *finding, const char *remedy)
{
	has_fault = true;
	print_finding("FAULT", finding, remedy);
}

int cmd_doctor(struct list arguments, struct settings *options)
{
	const char *interface = settings_get(options, OPT_SOFT_ROCE);
	int result = 0;

	if (arguments.count)
		result = settings_parse(options, OPT_SERVER, arguments.item[0], "", nullptr);
	if (!result && interface)
		result = soft_roce_set_up(interface);
	if (result)
		return result;
	check_modules();
	check_ports();
	check_adapters();
	check_tcp();
	check_reachability(options);
	return has_fault ? -EUNHEALTHY : 0;
}
