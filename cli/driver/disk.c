// SPDX-License-Identifier: GPL-2.0-or-later
/* Finding mapped disks, and waiting until they are usable. */
#include <libudev.h>

#include "config/config.h"
#include "config/host.h"
#include "driver/backing.h"
#include "driver/disk.h"
#include "driver/sysfs.h"
#include "driver/uevent.h"
#include "output/json_tree.h"
#include "util/deadline.h"
#include "util/file.h"
#include "util/log.h"

constexpr int UDEV_POLL_MS = 10;

/*
 * Returns "" unless @disk has failed. With a module that has no error_code attribute, derives from
 * the reason only the two codes that change what trsctl does. The export name in the reason has no
 * space, and so cannot match.
 */
const char *get_disk_error_code(const char *disk)
{
	const char *dir = get_disk_dir(disk), *reason;

	if (has_attribute(dir, "error_code"))
		return read_attribute(dir, "error_code");
	if (!skip_prefix(read_attribute(dir, "state"), "failed"))
		return "";
	reason = read_attribute(dir, "reason");
	if (skip_prefix(reason, "this host was revoked"))
		return "writer_revoked";
	return strstr(reason, "different disk") ? "identity_changed" : "";
}

const char *get_disk_map_name(const char *disk)
{
	const char *dir = get_disk_dir(disk);

	return make_map_name(read_attribute(dir, "session"), read_attribute(dir, "mapping_path"));
}

static void cache_disk(struct json_object *disks_by_map, const char *disk)
{
	json_object_object_add(disks_by_map, get_disk_map_name(disk), json_object_new_string(disk));
}

/*
 * Caches the disks by map name, so that applying many maps takes linear time. The driver gives a
 * new disk the lowest free number, so only the following numbers are read again. Another disk that
 * is new is missed, unless @refresh_cache is set.
 */
const char *find_disk_by_map(const char *session, const char *export, bool refresh_cache)
{
	static struct json_object *disks_by_map;
	static int next_number;
	const char *map_name = make_map_name(session, export), *disk;

	if (refresh_cache || !disks_by_map) {
		struct list disks = list_disks();

		disks_by_map = disks_by_map ?: json_object_new_object();
		for (size_t i = 0; i < disks.count; i++)
			cache_disk(disks_by_map, disks.item[i]);
	}
	for (; file_exists(get_disk_dir(disk = format_string("trs%d", next_number))); next_number++)
		cache_disk(disks_by_map, disk);
	disk = format_string("%s", get_string(disks_by_map, map_name));
	return *disk && strings_equal(get_disk_map_name(disk), map_name) ? disk : nullptr;
}

/* 59-trs.rules sets TRS_EARLY on an event that preceded the disk's attributes. */
static bool udev_has_finished(struct udev *udev, const char *disk)
{
	struct udev_device *device = udev_device_new_from_subsystem_sysname(udev, "block", disk);
	bool finished = device && udev_device_get_is_initialized(device) > 0 &&
			!strings_equal(udev_device_get_property_value(device, "TRS_EARLY"), "1");

	udev_device_unref(device);
	return finished;
}

/* udev's first open of a host disk creates the partitions, so they are listed after the disk. */
static bool has_links(struct udev *udev, const char *disk)
{
	struct list syspaths;

	if (!udev_has_finished(udev, disk))
		return false;
	syspaths = list_with_partitions(format_string("/sys/block/%s", disk));
	for (size_t i = 1; i < syspaths.count; i++)
		if (!udev_has_finished(udev, get_basename(syspaths.item[i])))
			return false;
	return true;
}

static int wait_for_links(const char *disk)
{
	int64_t deadline = make_deadline(UDEV_TIMEOUT_MS);
	struct udev *udev = udev_new();
	int result = 0;

	while (!result && !has_links(udev, disk))
		if (!sleep_before_retry(deadline, UDEV_POLL_MS))
			result = log_error(EIO, "%s is mapped, but udev timed out after %d s", disk,
					   UDEV_TIMEOUT_MS / 1000);
	udev_unref(udev);
	return result;
}

/* Also waits for the udev links of @disk and of its partitions. */
int disk_wait_until_usable(const char *disk, bool is_new)
{
	const char *state = read_attribute(get_disk_dir(disk), "state");
	int result = 0;

	if (skip_prefix(state, "failed"))
		return log_error(EDISKFAILED, "%s is mapped but %s; see trsctl remap --help", disk,
				 state);
	if (strings_equal(state, "closed"))
		return log_error(EHOSTUNREACH, "%s is mapped, but its I/O is blocked: %s", disk,
				 read_attribute(get_disk_dir(disk), "reason"));
	if (!is_udev_running())
		return 0;
	/* udev may have finished "add" before the driver allowed the partition scan. */
	if (is_new && is_attribute_set(get_disk_dir(disk), "host_disk"))
		result = uevent_trigger_and_wait(format_string("/sys/block/%s", disk), nullptr);
	return result ?: wait_for_links(disk);
}

/* @text is "trs0", "/dev/trs0" or a link. Returns NULL if it is not a trs disk. */
const char *find_disk_by_device(const char *text)
{
	if (strchr(text, '/'))
		text = get_basename(get_device_syspath(get_device_number(text)));
	return file_exists(get_disk_dir(text)) ? text : nullptr;
}

static bool matches_map(const char *text, const char *map)
{
	const char *slash = strchr(text, '/'), *export = get_map_export(map), *session;

	if (strings_equal(text, export))
		return true;
	if (!slash || !strings_equal(slash + 1, export))
		return false;
	session = format_string("%.*s", (int)(slash - text), text);
	return strings_equal(session, get_map_session(map)) ||
	       is_session_of_server(get_map_session(map), session);
}

/* Returns the disks that match @text: a device, EXPORT or SESSION/EXPORT. */
struct list find_disks(const char *text)
{
	struct list disks = list_disks(), matches = {};
	const char *device = find_disk_by_device(text);

	for (size_t i = 0; i < disks.count; i++)
		if (strings_equal(disks.item[i], device) ||
		    matches_map(text, get_disk_map_name(disks.item[i])))
			list_add(&matches, disks.item[i]);
	return matches;
}

/* Selects the one map that matches @text. *@disk is NULL if it is configured but not mapped. */
int select_map(const char *text, const char **map, const char **disk)
{
	struct list disks = find_disks(text), maps = {}, config_names;
	int result = config_list(CONFIG_MAP, &config_names);

	*disk = disks.count ? disks.item[0] : nullptr;
	for (size_t i = 0; i < disks.count; i++)
		list_add(&maps, get_disk_map_name(disks.item[i]));
	for (size_t i = 0; !*disk && i < config_names.count; i++)
		if (matches_map(text, config_names.item[i]))
			list_add(&maps, config_names.item[i]);
	if (!maps.count)
		return result ?: log_error(ENOENT, "%s is not a trs disk; see trsctl status", text);
	*map = maps.item[0];
	if (maps.count > 1)
		return log_error(EINVAL, "%s is ambiguous: it matches %s/%s and %s/%s", text,
				 get_map_session(*map), get_map_export(*map),
				 get_map_session(maps.item[1]), get_map_export(maps.item[1]));
	return 0;
}

/* Only some of the driver's messages start with the disk's name. */
const char *prefix_disk_name(const char *disk, const char *message)
{
	return skip_prefix(message, disk) ? message : format_string("%s: %s", disk, message);
}
