// SPDX-License-Identifier: GPL-2.0-or-later
/*
 * Prevents this host's udev, LVM and md from scanning exported devices, whose contents clients
 * control. The udev rules run "trsctl udev" for each block device. LVM's filter rejects a device
 * that has a link in NOSCAN_DIRECTORY.
 */
#include <libudev.h>
#include <stdio.h>

#include "commands/command.h"
#include "commands/export.h"
#include "commands/noscan.h"
#include "config/config.h"
#include "config/runtime.h"
#include "driver/backing.h"
#include "driver/sysfs.h"
#include "driver/uevent.h"
#include "output/json_tree.h"
#include "util/file.h"
#include "util/log.h"

#define NOSCAN_DIRECTORY "/dev/disk/trs-noscan"

/* Keys select a device: by its number, its identity in lower case, or a link. */
static const char *format_number_key(dev_t number)
{
	return format_string("number:%llu", (unsigned long long)number);
}

static const char *format_identity_key(const char *identity)
{
	return format_string("identity:%s", convert_to_lowercase(identity));
}

/* Includes the event's links, which udev has not created yet. */
static struct list list_device_keys(struct udev_device *device)
{
	const char *identity = backing_get_identity(device);
	struct list keys = list_device_links(device);

	list_add(&keys, format_number_key(udev_device_get_devnum(device)));
	if (identity)
		list_add(&keys, format_identity_key(identity));
	return keys;
}

static void add_running_export(struct json_object *exports_by_key, const char *name)
{
	put_string(exports_by_key, format_number_key(export_get_device(name)), name);
}

static void add_configured_export(struct json_object *exports_by_key, const char *name)
{
	const char *path, *identity;
	struct settings config;

	config_read_quietly(CONFIG_EXPORT, name, &config);
	path = settings_get(&config, OPT_DEVICE) ?: "";
	identity = settings_get(&config, OPT_DEVICE_ID) ?: "none";
	if (strcasecmp(identity, "none") && !is_port_link(path)) {
		put_string(exports_by_key, format_identity_key(identity), name);
	} else {
		put_string(exports_by_key, path, name);
		put_string(exports_by_key, format_number_key(get_device_number(path)), name);
	}
}

/* Maps each key to the name of an export. The caller releases it with json_object_put(). */
static struct json_object *index_all_exports(void)
{
	struct json_object *exports_by_key = json_object_new_object();
	struct list names = list_exports();

	for (size_t i = 0; i < names.count; i++)
		add_running_export(exports_by_key, names.item[i]);
	config_list(CONFIG_EXPORT, &names);
	for (size_t i = 0; i < names.count; i++)
		add_configured_export(exports_by_key, names.item[i]);
	return exports_by_key;
}

static bool is_exported(struct udev_device *device, struct json_object *exports_by_key)
{
	struct list keys = list_device_keys(device);

	for (size_t i = 0; i < keys.count; i++)
		if (get_member(exports_by_key, keys.item[i]))
			return true;
	return false;
}

static bool is_partition(struct udev_device *device)
{
	return strings_equal(udev_device_get_devtype(device), "partition");
}

static bool is_partition_of_export(struct udev_device *device, struct json_object *exports_by_key)
{
	return is_partition(device) && is_exported(udev_device_get_parent(device), exports_by_key);
}

static void save_hints(struct json_object *exports_by_key)
{
	struct list lines = list_member_names(exports_by_key);

	for (size_t i = 0; i < lines.count; i++)
		lines.item[i] = format_string("\n%s %s", lines.item[i],
					      get_string(exports_by_key, lines.item[i]));
	runtime_write(RUNTIME_HINTS, "udev", join_strings(lines, ""));
}

/* Reads again only the exports that had one of the keys of @disk at the last save_hints(). */
static struct json_object *index_hinted_exports(struct udev_device *disk)
{
	struct json_object *exports_by_key = json_object_new_object();
	const char *hints = runtime_read(RUNTIME_HINTS, "udev") ?: "";
	struct list keys = list_device_keys(disk);

	for (size_t i = 0; i < keys.count; i++) {
		const char *prefix = format_string("\n%s ", keys.item[i]);
		const char *name = strstr(hints, prefix);

		if (!name)
			continue;
		name += strlen(prefix);
		name = format_string("%.*s", (int)strcspn(name, "\n"), name);
		if (file_exists(get_export_dir(name)))
			add_running_export(exports_by_key, name);
		add_configured_export(exports_by_key, name);
	}
	return exports_by_key;
}

/* At boot each exported disk has an event, so reading every export would take quadratic time. */
static struct json_object *index_exports_for_event(struct udev_device *device)
{
	struct udev_device *disk = is_partition(device) ? udev_device_get_parent(device) : device;
	struct json_object *exports_by_key = index_hinted_exports(disk);

	if (is_exported(disk, exports_by_key))
		return exports_by_key;
	json_object_put(exports_by_key);
	exports_by_key = index_all_exports();
	if (is_exported(disk, exports_by_key))
		save_hints(exports_by_key);
	return exports_by_key;
}

/* The client controls the partition table only if the whole disk is exported. */
static bool is_link_from_contents(const char *link, bool in_exported_disk)
{
	if (in_exported_disk && (strstr(link, "/by-part") || strstr(link, "/gpt-auto-")))
		return true;
	return strstr(link, "/by-uuid/") || strstr(link, "/by-label/");
}

/* Returns 0 if @device must not be scanned, and prints the links that it may have. */
static int handle_event(struct udev_device *device)
{
	struct json_object *exported = index_exports_for_event(device);
	bool in_exported_disk = is_partition_of_export(device, exported);
	bool must_not_scan = in_exported_disk || is_exported(device, exported);
	struct list links = list_device_links(device), allowed = {};

	json_object_put(exported);
	if (must_not_scan)
		list_add(&links,
			 format_string(NOSCAN_DIRECTORY "/%s", udev_device_get_sysname(device)));
	else if (!strings_equal(udev_device_get_property_value(device, "SYNTH_ARG_TRS"), "release"))
		return -ENOENT;
	for (size_t i = 0; i < links.count; i++)
		if (!is_link_from_contents(links.item[i], in_exported_disk))
			list_merge(&allowed, make_list(skip_prefix(links.item[i], "/dev/")));
	puts(join_strings(allowed, " "));
	return 0;
}

int cmd_udev(struct list, struct settings *)
{
	struct udev *udev = udev_new();
	struct udev_device *device = udev_device_new_from_environment(udev);
	int result = device ? handle_event(device) :
		     log_error(EINVAL,
			       "no udev event in the environment; run this from a udev rule");

	udev_device_unref(device);
	udev_unref(udev);
	return result;
}

/* Marks a newly exported device. udev marks a configured device as soon as it appears. */
int noscan_mark_device(dev_t number)
{
	struct list syspaths;
	int result = 0;

	if (!number || !is_udev_running())
		return 0;
	syspaths = list_with_partitions(get_device_syspath(number));
	for (size_t i = 0; i < syspaths.count && !result; i++)
		if (!file_exists(format_string(NOSCAN_DIRECTORY "/%s",
					       get_basename(syspaths.item[i]))))
			result = uevent_trigger_and_wait(syspaths.item[i], nullptr);
	return result;
}

static bool is_tenant_disk(struct udev_device *device)
{
	return strings_equal(read_attribute(get_disk_dir(udev_device_get_sysname(device)),
					    "host_disk"),
			     "0");
}

/*
 * Lets LVM commands use devices that are no longer exported or configured. The event triggers no
 * scan: an array that a scan assembled would prevent the next export of the device.
 */
int noscan_release_unexported(void)
{
	struct list names = is_udev_running() ? list_directory(NOSCAN_DIRECTORY) : (struct list){};
	struct json_object *exported = names.count ? index_all_exports() : nullptr;
	struct udev *udev = udev_new();
	int result = 0;

	for (size_t i = 0; i < names.count && !result; i++) {
		struct udev_device *device =
			udev_device_new_from_subsystem_sysname(udev, "block", names.item[i]);

		if (device && !is_tenant_disk(device) && !is_exported(device, exported) &&
		    !is_partition_of_export(device, exported))
			result = uevent_trigger_and_wait(udev_device_get_syspath(device),
							 "TRS=release");
		udev_device_unref(device);
	}
	json_object_put(exported);
	udev_unref(udev);
	return result;
}
