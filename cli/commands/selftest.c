// SPDX-License-Identifier: GPL-2.0-or-later
/* The selftest and check-hardware commands, which run the installed tests, and their results. */
#include <ini.h>
#include <stdlib.h>
#include <unistd.h>

#include "commands/command.h"
#include "driver/module.h"
#include "driver/snapshot.h"
#include "util/file.h"
#include "util/log.h"

#define RUNNER_PATH "/usr/libexec/trs/selftest"
#define HARDWARE_CHECK_PATH "/usr/libexec/trs/selftests/check-hardware"
#define RESULTS_DIRECTORY "/var/lib/trs/selftest"

static int execute_script(struct list argv)
{
	list_add(&argv, nullptr);
	execv(argv.item[0], (char **)argv.item);
	return log_error(errno, "cannot execute %s (package trs-selftests): %m", argv.item[0]);
}

int cmd_check_hardware(struct list arguments, struct settings *)
{
	struct list argv = make_list(prefix_root(HARDWARE_CHECK_PATH));

	for (size_t i = 0; i < arguments.count; i++)
		list_add(&argv, arguments.item[i]);
	return execute_script(argv);
}

int cmd_selftest(struct list, struct settings *options)
{
	struct list argv = make_list(prefix_root(RUNNER_PATH));

	if (settings_get(options, OPT_KERNEL)) {
		list_add(&argv, "--kernel");
		list_add(&argv, settings_get(options, OPT_KERNEL));
	}
	if (settings_is_enabled(options, OPT_VM))
		list_add(&argv, "--vm");
	return execute_script(argv);
}

static int handle_field(void *record, const char *, const char *name, const char *value)
{
	put_string(record, name, value);
	return 1;
}

/* The order of a result's srcversions. Older builds lack the transports' modules. */
static const char *const recorded_modules[MODULE_COUNT] = {
	"trs_transport", "trs_client", "trs_server", "trs_rdma", "trs_tcp"
};

constexpr int FIRST_TRANSPORT_INDEX = 3;

/* Returns the installed modules' srcversions, joined by commas, or NULL if one has none. */
static const char *get_installed_build(const char *kernel)
{
	struct list builds = {};

	for (int i = 0; i < MODULE_COUNT; i++) {
		const char *build = get_module_info(kernel, recorded_modules[i], "srcversion");

		if (!build && i >= FIRST_TRANSPORT_INDEX)
			break;
		if (!build || !*build)
			return nullptr;
		list_add(&builds, build);
	}
	return join_strings(builds, ",");
}

/* A result is valid only for the build that was tested. */
static const char *get_selftest_result(struct json_object *record, const char *kernel)
{
	const char *result = get_string(record, "result");

	if (strings_equal(result, "pending") || strings_equal(result, "skipped"))
		return result;
	if (!strings_equal(result, "pass") && !strings_equal(result, "fail"))
		return "none";
	if (!strings_equal(get_string(record, "kernel"), kernel) ||
	    !strings_equal(get_string(record, "srcversion"), get_installed_build(kernel)) ||
	    !strings_equal(get_string(record, "version"),
			   get_module_info(kernel, module_names[0], "version")))
		return "stale";
	return result;
}

/* After an upgrade, the old modules stay loaded while they have disks. */
static bool is_other_build_loaded(struct json_object *record, const char *kernel)
{
	struct list builds = split_string(get_string(record, "srcversion"), ",");

	for (size_t i = 0; i < MODULE_COUNT && i < builds.count; i++) {
		const char *loaded = get_loaded_module_info(recorded_modules[i], "srcversion");

		if (loaded && strings_equal(kernel, get_running_kernel()) &&
		    !strings_equal(loaded, builds.item[i]))
			return true;
	}
	return false;
}

static void add_selftest(struct json_object *selftest, const char *kernel)
{
	static const char *const copied_fields[] = { "version", "srcversion", "where", "detail" };
	struct json_object *record = json_object_new_object();

	ini_max_line = 4096;
	ini_parse(prefix_root(format_string(RESULTS_DIRECTORY "/%s", kernel)), handle_field,
		  record);
	put_string(selftest, "kernel", kernel);
	put_bool(selftest, "running", strings_equal(kernel, get_running_kernel()));
	put_string(selftest, "result", get_selftest_result(record, kernel));
	put_bool(selftest, "other_build_loaded", is_other_build_loaded(record, kernel));
	put_number(selftest, "time", atoll(get_string(record, "time")));
	for (size_t i = 0; i < ARRAY_SIZE(copied_fields); i++)
		put_string(selftest, copied_fields[i], get_string(record, copied_fields[i]));
	json_object_put(record);
}

void add_selftests(struct json_object *snapshot)
{
	struct json_object *selftests = put_array(snapshot, "selftests");
	struct list kernels = list_installed_kernels();

	for (size_t i = 0; i < kernels.count; i++)
		add_selftest(append_object(selftests), kernels.item[i]);
}
