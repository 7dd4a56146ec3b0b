// SPDX-License-Identifier: GPL-2.0-or-later
/* The map command. Each step checks the current state, so that the command is idempotent. */
#include <stdio.h>

#include "commands/command.h"
#include "commands/disk_timeout.h"
#include "commands/key.h"
#include "commands/map.h"
#include "commands/map_options.h"
#include "commands/priority.h"
#include "commands/session.h"
#include "config/config.h"
#include "config/host.h"
#include "config/value.h"
#include "driver/disk.h"
#include "driver/module.h"
#include "driver/tls.h"
#include "util/address.h"
#include "util/deadline.h"
#include "util/file.h"
#include "util/log.h"

/* Maximum duration of a write to map_device. */
constexpr int MAP_TIMEOUT_MS = 60000;
constexpr int RETRY_INTERVAL_MS = 500;

struct map {
	const char *session, *export, *disk;
	struct settings *requested;
	struct list paths;
	/* Discovered TCP paths, which the session keeps only if the export admits them. */
	struct list optional_paths;
	bool is_mirror_leg;
	bool is_new;
};

static int resolve_paths(struct map *map)
{
	int result = 0;

	map->paths = settings_get_all(map->requested, OPT_PATH);
	if (!map->paths.count) {
		result = session_discover_paths(map->session,
						settings_get(map->requested, OPT_SERVER),
						map->requested, &map->paths);
		map->optional_paths = filter_paths(map->paths, "tcp");
		map->paths = filter_paths(map->paths, "rdma");
	}
	if (map->paths.count > TRS_MAX_PATHS)
		return log_error(EINVAL, "%zu paths exceed the maximum of %d per session",
				 map->paths.count, TRS_MAX_PATHS);
	return result;
}

static int format_map_options(const struct map *map, const char **text)
{
	const char *uuid = settings_get(map->requested, OPT_UUID);
	const char *id = normalize_uuid(read_attribute(get_session_dir(CLIENT, map->session),
						       "host_id"));
	const char *key = settings_get(map->requested, OPT_KEY);
	int result = key ? key_load(key) : 0;

	*text = format_string("sessname=%s device_path=%s access_mode=%s host_disk=%d%s%s",
			      map->session, map->export,
			      settings_get(map->requested, OPT_ACCESS_MODE) ?: "rw",
			      settings_is_enabled(map->requested, OPT_HOST_DISK),
			      uuid ? " uuid=" : "", uuid ?: "");
	*text = format_string("%s%s", *text, format_session_options(map->requested));
	if (settings_is_enabled(map->requested, OPT_READMIT))
		*text = format_string("%s readmit=1", *text);
	if (map->is_mirror_leg)
		*text = format_string("%s mirror_leg=1", *text);
	/* Pass host_id for a running session too, which may end before the write. */
	if (!result && !id)
		result = get_or_create_host_id(&id);
	if (!result)
		*text = format_string("%s host_id=%s", *text, id);
	return result;
}

/* A write takes at most SYSFS_WRITE_MAX bytes. If its paths are unreachable, tries the next. */
static int map_with_paths(struct list paths, const char *options, const char **message)
{
	size_t next = 0;
	int result;

	do
		result = try_write_attribute(get_control_dir(CLIENT), "map_device",
					     append_path_options(options, paths, &next), message);
	while (is_unreachable(result) && next < paths.count);
	return result;
}

/* The driver keeps a path of map_device that fails, so an optional path is passed alone. */
static int write_map_device(const struct map *map, const char *options, const char **message)
{
	size_t next = 0;
	int result;

	if (map->paths.count || file_exists(get_session_dir(CLIENT, map->session)))
		return map_with_paths(session_list_missing_paths(map->session, map->paths), options,
				      message);
	do
		result = map_with_paths(make_list(map->optional_paths.item[next++]), options,
					message);
	while ((result == -EACCES || is_unreachable(result)) && next < map->optional_paths.count);
	return result;
}

/* Copies the options that earlier maps set on the session, and removes those at their default. */
static void copy_session_options(const char *session, struct settings *settings)
{
	for (int id = OPT_NONE + 1; id < NR_OPTIONS; id++) {
		const char *default_value = option_types[id].default_value, *value;

		if (!default_value)
			continue;
		value = session_get_option(session, id);
		settings_set(settings, id,
			     *value && !strings_equal(value, default_value) ? value : nullptr);
	}
}

/*
 * While another process maps or unmaps the export, the driver returns EEXIST but lists no disk. An
 * RTRS server that rejects a new session also causes EEXIST, but then the session does not exist.
 */
static int create_map(struct map *map)
{
	const char *key = settings_get(map->requested, OPT_KEY), *options, *message;
	const char *session_dir = get_session_dir(CLIENT, map->session);
	int64_t deadline = make_deadline(MAP_TIMEOUT_MS);
	int result = format_map_options(map, &options);
	bool is_duplicate;

	if (result)
		return result;
	do {
		bool had_session = file_exists(session_dir);

		result = write_map_device(map, options, &message);
		is_duplicate = result == -EEXIST && (had_session || file_exists(session_dir));
		map->disk = find_disk_by_map(map->session, map->export, false) ?:
			    find_disk_by_map(map->session, map->export, true);
	} while (is_duplicate && !map->disk && sleep_before_retry(deadline, RETRY_INTERVAL_MS));
	if (result && !(is_duplicate && map->disk))
		return log_error(-result, "%s%s", message,
				 result == -EPERM ? "; see trsctl readmit, or use --readmit" : "");
	map->is_new = !result;
	if (!map->disk)
		return log_error(EIO, "%s was unmapped immediately after map_device", map->export);
	return key ? key_record_secret(RUNTIME_SESSION_SECRET, map->session, key) : 0;
}

static int report_mismatch(const struct map *map, enum option_id id, const char *current)
{
	return log_error(EEXIST, "%s is already mapped as /dev/%s with %s = %s; %s",
			 map->export, map->disk, option_types[id].name,
			 *current ? current : "(none)",
			 id == OPT_ACCESS_MODE ? "see trsctl set" : "unmap it first");
}

/* The driver changes "migration" to "rw" once the disk is the only writer. */
static const char *get_lasting_mode(const char *mode)
{
	return strings_equal(mode, "ro") || strings_equal(mode, "shared") ? mode : "rw";
}

static int check_disk(const struct map *map)
{
	const char *dir = get_disk_dir(map->disk), *uuid = settings_get(map->requested, OPT_UUID);
	const char *mode = read_attribute(dir, "access_mode");
	bool host_disk = strings_equal(read_attribute(dir, "host_disk"), "1");

	if (has_attribute(dir, "mirror") != map->is_mirror_leg)
		return log_error(EEXIST, "%s is already mapped as /dev/%s, which is %s",
				 map->export, map->disk,
				 map->is_mirror_leg ? "not a leg" : "a mirror's leg");
	if (!strings_equal(get_lasting_mode(settings_get(map->requested, OPT_ACCESS_MODE)),
			   get_lasting_mode(mode)))
		return report_mismatch(map, OPT_ACCESS_MODE, mode);
	if (settings_is_enabled(map->requested, OPT_HOST_DISK) != host_disk)
		return report_mismatch(map, OPT_HOST_DISK, host_disk ? "yes" : "no");
	if (uuid && !strings_equal(uuid, read_attribute(dir, "wwid")))
		return report_mismatch(map, OPT_UUID, read_attribute(dir, "wwid"));
	return 0;
}

static int check_fixed_options(const struct map *map)
{
	for (int id = OPT_NONE + 1; id < NR_OPTIONS; id++) {
		const char *value = settings_get(map->requested, id);

		if (is_option_in_set(FIXED_OPTIONS, id) && value &&
		    !strings_equal(value, session_get_option(map->session, id)))
			return report_mismatch(map, id, session_get_option(map->session, id));
	}
	return 0;
}

/* With no recorded secret, repeating the map makes the driver compare the secrets. */
static int check_secret(struct map *map)
{
	const char *key = read_attribute(get_session_dir(CLIENT, map->session), "key");

	if (!strings_equal(key, settings_get(map->requested, OPT_KEY)))
		return 0;
	if (runtime_read(RUNTIME_SESSION_SECRET, map->session))
		return key_check_secret(RUNTIME_SESSION_SECRET, map->session, key);
	return map->disk && config_exists(CONFIG_KEY, key) ? create_map(map) : 0;
}

static int activate_map(struct map *map)
{
	int result = (settings_is_enabled(map->requested, OPT_TLS) ? tls_prepare() : 0) ?:
		     resolve_paths(map) ?: driver_load(CLIENT);

	if (result)
		return result;
	map->disk = find_disk_by_map(map->session, map->export, false);
	return check_secret(map) ?: (map->disk ? 0 : create_map(map)) ?: check_disk(map) ?:
	       check_fixed_options(map) ?: session_set_tunables(map->session, map->requested) ?:
	       disk_set_timeout(map->disk, settings_get(map->requested, OPT_DISK_NO_PATH_TIMEOUT));
}

static int wait_until_usable(const struct map *map)
{
	const char *dir = get_disk_dir(map->disk), *reason = read_attribute(dir, "reason");
	int result = disk_wait_until_usable(map->disk, map->is_new);

	if (result)
		return result;
	if (is_attribute_set(dir, "data_loss"))
		log_notice("warning: %s may have lost writes that its server had acknowledged",
			   map->export);
	if (*reason && is_attribute_set(dir, "../ro"))
		log_notice("warning: %s is read-only: %s", map->disk, reason);
	return 0;
}

static void add_optional_paths(const struct map *map)
{
	if (session_add_paths(map->session, map->optional_paths))
		log_notice("continuing without those TCP paths");
}

static void add_remaining_paths(const struct map *map)
{
	if (session_add_paths(map->session, map->paths))
		log_notice("continuing with the session's %zu paths",
			   session_list_paths(map->session).count);
	add_optional_paths(map);
}

static int set_path_priorities(const struct map *map)
{
	return session_set_priorities(map->session,
				      settings_get_all(map->requested, OPT_PATH_PRIORITY));
}

int map_apply(const char *name)
{
	struct settings config;
	struct map map = { get_map_session(name), get_map_export(name), .requested = &config };
	int result = config_read(CONFIG_MAP, name, &config) ?: activate_map(&map) ?:
		     disk_set_timeout(map.disk, get_configured_disk_timeout(&config));

	if (result)
		return result;
	result = session_add_paths(map.session, map.paths);
	add_optional_paths(&map);
	keep_first_error(&result, set_path_priorities(&map));
	return result ?: wait_until_usable(&map);
}

int map_mirror_leg(const char *session, const char *export, struct settings *options)
{
	struct map map = { session, export, .requested = options, .is_mirror_leg = true };
	int result = map_resolve_options(session, export, options) ?: activate_map(&map);

	if (!result)
		add_remaining_paths(&map);
	return result;
}

/* Logs how the running @disk differs from @config, and changes nothing. */
int map_compare_config(const char *name, const char *disk, struct settings *config)
{
	struct map map = { get_map_session(name), get_map_export(name), disk, .requested = config };

	return check_disk(&map) ?: disk_compare_timeout(disk, config);
}

/* Paths are saved as addresses, so that boot needs no name service and waits for late adapters. */
static int save_map(const struct map *map)
{
	const char *name = make_map_name(map->session, map->export);
	const char *uuid = read_attribute(get_disk_dir(map->disk), "wwid");
	struct list paths = session_list_paths(map->session);
	struct settings config;
	bool should_save_paths;
	int result = config_lock() ?: config_read_or_init(CONFIG_MAP, name, &config);

	if (result)
		return result;
	/* If the administrator deleted the file's paths, only --path adds paths again. */
	should_save_paths = !config_exists(CONFIG_MAP, name) || settings_get(&config, OPT_PATH) ||
			    settings_get(map->requested, OPT_PATH);
	settings_copy(&config, map->requested,
		      OPTION(SERVER) | OPTION(ACCESS_MODE) | OPTION(HOST_DISK) | OPTION(QUEUES) |
		      OPTION(TRANSPORT) | OPTION(PATH_PRIORITY));
	replace_migration_mode(&config);
	disk_copy_timeout(map->disk, &config);
	settings_set(&config, OPT_UUID, normalize_uuid(uuid));
	list_merge(&paths, session_list_missing_paths(map->session, map->paths));
	if (should_save_paths)
		settings_replace(&config, OPT_PATH, paths);
	/* This map may be the first of its session at boot. */
	copy_session_options(map->session, &config);
	return config_write(CONFIG_MAP, name, &config) ?:
	       session_save_tunables(map->session, map->requested) ?:
	       session_save_paths(map->session) ?:
	       session_save_priorities(map->session, list_paths(CLIENT, map->session));
}

int cmd_map(struct list arguments, struct settings *options)
{
	struct map map = { .export = arguments.item[1], .requested = options };
	int result = settings_parse(options, OPT_SERVER, arguments.item[0], "", nullptr) ?:
		     validate_name(validate_device_path, "export", map.export);

	if (result)
		return result;
	map.session = settings_get(options, OPT_SESSION) ?: select_map_session(map.export, options);
	result = map_resolve_options(map.session, map.export, options) ?: activate_map(&map);
	if (result)
		return result;
	add_remaining_paths(&map);
	result = set_path_priorities(&map) ?:
		 (settings_is_enabled(options, OPT_SAVE) ? save_map(&map) : 0) ?:
		 wait_until_usable(&map);
	if (!result)
		printf("/dev/%s\n", map.disk);
	return result;
}
