// SPDX-License-Identifier: GPL-2.0-or-later
/* The set command. Its options select whether the argument is a session, a disk or an export. */
#include "commands/access_mode.h"
#include "commands/command.h"
#include "commands/disk_timeout.h"
#include "commands/export_limits.h"
#include "commands/session.h"
#include "config/config.h"
#include "config/value.h"
#include "driver/disk.h"
#include "driver/sysfs.h"
#include "util/file.h"
#include "util/log.h"

constexpr uint64_t EXPORT_ONLY_OPTIONS = LIMIT_OPTIONS | OPTION(SHARED);

static uint64_t get_option_set(const struct settings *options)
{
	uint64_t set = 0;

	for (const struct setting *setting = options->first; setting; setting = setting->next)
		set |= UINT64_C(1) << setting->id;
	return set;
}

/* Changes the running export and its saved file, whichever exist. */
static int set_export_options(const char *name, const struct settings *options)
{
	int result = config_check_export_mode(options, "") ?:
		     validate_name(validate_export_name, "export", name) ?: config_lock();
	bool is_running = file_exists(get_export_dir(name));
	bool has_config = config_exists(CONFIG_EXPORT, name);
	struct settings config = {};

	if (result)
		return result;
	if (!is_running && !has_config)
		return log_error(ENOENT, "export %s does not exist", name);
	result = (has_config ? config_read(CONFIG_EXPORT, name, &config) : 0) ?:
		 (is_running ? export_set_access(name, options) : 0) ?:
		 (is_running ? export_set_limits(name, options) : 0);
	if (result || !has_config)
		return result;
	copy_limits(&config, options);
	settings_copy(&config, options,
		      get_option_set(options) & (OPTION(ACCESS_MODE) | OPTION(SHARED)));
	return config_write(CONFIG_EXPORT, name, &config);
}

static int set_client_options(const char *name, struct settings *options)
{
	const char *disk_timeout = settings_get(options, OPT_DISK_NO_PATH_TIMEOUT), *session;
	const char *mode = settings_get(options, OPT_ACCESS_MODE);
	int result = (mode ? disk_set_and_save_mode(name, mode) : 0) ?:
		     (disk_timeout ? disk_set_and_save_timeout(name, disk_timeout) : 0);

	settings_set(options, OPT_ACCESS_MODE, nullptr);
	settings_set(options, OPT_DISK_NO_PATH_TIMEOUT, nullptr);
	if (result || !options->first)
		return result;
	return session_select(name, &session) ?: session_set_tunables(session, options) ?:
	       session_save_tunables(session, options);
}

/* Both a disk and an export have an access mode, so @name must select one. */
static int set_access_mode(const char *name, struct settings *options)
{
	bool is_export = validate_export_name(name) &&
			 (file_exists(get_export_dir(name)) || config_exists(CONFIG_EXPORT, name));

	if (!is_export)
		return set_client_options(name, options);
	if (find_disks(name).count)
		return log_error(EINVAL, "%s is both an export and a disk; %s", name,
				 "name the disk /dev/trsN, or add --shared=yes|no for the export");
	return set_export_options(name, options);
}

int cmd_set(struct list arguments, struct settings *options)
{
	uint64_t set = get_option_set(options);

	if (!set)
		return log_error(EINVAL, "missing OPTION; see trsctl set --help");
	if (set == OPTION(ACCESS_MODE))
		return set_access_mode(arguments.item[0], options);
	if (!(set & EXPORT_ONLY_OPTIONS))
		return set_client_options(arguments.item[0], options);
	if (set & ~(EXPORT_ONLY_OPTIONS | OPTION(ACCESS_MODE)))
		return log_error(EINVAL, "options of an export cannot be combined with %s",
				 "those of a session or a disk");
	return set_export_options(arguments.item[0], options);
}
