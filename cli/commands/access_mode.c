// SPDX-License-Identifier: GPL-2.0-or-later
/* Changes the access mode of a mapped disk, and the modes that a running export admits. */
#include <sys/stat.h>

#include "commands/access_mode.h"
#include "commands/export_flags.h"
#include "config/config.h"
#include "driver/disk.h"
#include "driver/sysfs.h"
#include "util/file.h"
#include "util/log.h"

static int write_mode(const char *dir, const char *mode)
{
	struct stat status;

	if (stat(format_string("%s/access_mode", dir), &status) || status.st_mode & 0200)
		return write_attribute(dir, "access_mode", mode);
	if (strings_equal(mode, read_attribute(dir, "access_mode")))
		return 0;
	return log_error(EOPNOTSUPP, "the loaded module cannot change access_mode; %s",
			 "it is outdated, see trsctl doctor");
}

/* An option that is not in @requested keeps its value, and so does each after a refusal. */
int export_set_access(const char *name, const struct settings *requested)
{
	const char *mode = settings_get(requested, OPT_ACCESS_MODE), *dir = get_export_dir(name);
	struct settings previous = {};
	int result;

	settings_set(&previous, OPT_SHARED, is_attribute_set(dir, "shared") ? "yes" : "no");
	result = export_set_flag(name, requested, OPT_SHARED);
	if (result || !mode)
		return result;
	result = convert_to_local_error(write_mode(dir, mode));
	if (result)
		export_set_flag(name, &previous, OPT_SHARED);
	return result;
}

/* With a NULL @mode, only checks that the file is valid. */
static int save_mode(const char *map, const char *mode)
{
	struct settings config;
	int result = config_lock();

	if (!result && config_exists(CONFIG_MAP, map)) {
		result = config_read(CONFIG_MAP, map, &config);
		if (!result && mode) {
			settings_set(&config, OPT_ACCESS_MODE, mode);
			replace_migration_mode(&config);
			result = config_write(CONFIG_MAP, map, &config);
		}
	}
	config_unlock();
	return result;
}

/* @text selects a disk, or a saved map that is not active. */
int disk_set_and_save_mode(const char *text, const char *mode)
{
	const char *map, *disk;
	int result = select_map(text, &map, &disk) ?: save_mode(map, nullptr);

	if (result)
		return result;
	result = disk ? write_mode(get_disk_dir(disk), mode) : 0;
	/* A disk becomes read-only even if the server's flush fails. */
	if (!result || strings_equal(mode, read_attribute(get_disk_dir(disk), "access_mode")))
		keep_first_error(&result, save_mode(map, mode));
	return result;
}
