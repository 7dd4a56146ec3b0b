// SPDX-License-Identifier: GPL-2.0-or-later
/* A disk's own no_path_timeout, which overrides its session's. */
#include "commands/disk_timeout.h"
#include "config/config.h"
#include "driver/disk.h"
#include "driver/sysfs.h"
#include "util/file.h"
#include "util/log.h"

/* The disks of an older module have no such attribute, and all inherit the timeout. */
static const char *read_timeout(const char *disk)
{
	const char *value = read_attribute(get_disk_dir(disk), "no_path_timeout");

	return *value ? value : TRS_INHERIT_TIMEOUT_NAME;
}

static void store_timeout(struct settings *config, const char *value)
{
	settings_set(config, OPT_DISK_NO_PATH_TIMEOUT,
		     strings_equal(value, TRS_INHERIT_TIMEOUT_NAME) ? nullptr : value);
}

const char *get_configured_disk_timeout(const struct settings *config)
{
	return settings_get(config, OPT_DISK_NO_PATH_TIMEOUT) ?: TRS_INHERIT_TIMEOUT_NAME;
}

/* A NULL @value changes nothing. */
int disk_set_timeout(const char *disk, const char *value)
{
	if (!value || strings_equal(value, read_timeout(disk)))
		return 0;
	if (!has_attribute(get_disk_dir(disk), "no_path_timeout"))
		return log_error(EINVAL, "%s is mapped, but %s = %s is not applied: %s", disk,
				 option_types[OPT_DISK_NO_PATH_TIMEOUT].name, value,
				 "the loaded trs_client has no timeout for one disk; reload it");
	return write_attribute(get_disk_dir(disk), "no_path_timeout", value);
}

static int save_timeout(const char *map, const char *value)
{
	struct settings config;
	int result = config_lock();

	if (!result && config_exists(CONFIG_MAP, map)) {
		result = config_read(CONFIG_MAP, map, &config);
		if (!result) {
			store_timeout(&config, value);
			result = config_write(CONFIG_MAP, map, &config);
		}
	}
	config_unlock();
	return result;
}

/* @text selects a disk, or a saved map that is not active. */
int disk_set_and_save_timeout(const char *text, const char *value)
{
	const char *map, *disk;

	return select_map(text, &map, &disk) ?: (disk ? disk_set_timeout(disk, value) : 0) ?:
	       save_timeout(map, value);
}

void disk_copy_timeout(const char *disk, struct settings *config)
{
	store_timeout(config, read_timeout(disk));
}

int disk_compare_timeout(const char *disk, const struct settings *config)
{
	const char *running = read_timeout(disk), *configured = get_configured_disk_timeout(config);

	if (strings_equal(running, configured))
		return 0;
	return log_error(EEXIST, "/dev/%s has %s = %s, but its saved configuration has %s", disk,
			 option_types[OPT_DISK_NO_PATH_TIMEOUT].name, running, configured);
}
