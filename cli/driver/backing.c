// SPDX-License-Identifier: GPL-2.0-or-later
/*
 * The stable name and the identity of a backing device or file. Neither may derive from its
 * contents, such as a file system UUID, because the client controls those.
 */
#include <fcntl.h>
#include <limits.h>
#include <stdlib.h>
#include <sys/stat.h>
#include <sys/sysmacros.h>
#include <unistd.h>

#include "driver/backing.h"
#include "driver/sysfs.h"
#include "output/json_tree.h"
#include "util/file.h"
#include "util/log.h"

#define NO_MD_UUID "00000000-0000-0000-0000-000000000000"

/* Returns 0 if @path is not a block device. */
dev_t get_device_number(const char *path)
{
	struct stat status;

	return stat(path, &status) || !S_ISBLK(status.st_mode) ? 0 : status.st_rdev;
}

/* Identifies a device, by its number, or a file while it is open. Returns "0" for anything else. */
const char *get_backing_key(const char *path)
{
	struct stat status;

	if (!stat(path, &status) && S_ISREG(status.st_mode))
		return format_string("file:%llu:%llu", (unsigned long long)status.st_dev,
				     (unsigned long long)status.st_ino);
	return format_string("%llu", (unsigned long long)get_device_number(path));
}

/* Returns "" if the kernel has no device @number. */
const char *get_device_syspath(dev_t number)
{
	return realpath(format_string("/sys/dev/block/%u:%u", major(number), minor(number)),
			arena_alloc(PATH_MAX)) ?: "";
}

/* A by-path link identifies the port that a disk is attached to, not its serial number. */
bool is_port_link(const char *path)
{
	return skip_prefix(path, "/dev/disk/by-path/");
}

struct list list_device_links(struct udev_device *device)
{
	struct udev_list_entry *entry;
	struct list links = {};

	udev_list_entry_foreach(entry, udev_device_get_devlinks_list_entry(device))
		list_add(&links, format_string("%s", udev_list_entry_get_name(entry)));
	return links;
}

/* udev lists a link for every device that claims it, but it resolves to only one of them. */
static const char *find_link(struct udev_device *device, const char *prefix)
{
	struct list links = list_device_links(device);

	for (size_t i = 0; i < links.count; i++) {
		const char *name = links.item[i];

		if (skip_prefix(name, prefix) && !strstr(name, "/lvm-pv-uuid-") &&
		    get_device_number(name) == udev_device_get_devnum(device))
			return name;
	}
	return nullptr;
}

/* The link is not resolved, since udev queries the identity before it creates the link. */
static const char *get_zvol_name(struct udev_device *disk)
{
	struct list links = list_device_links(disk);

	for (size_t i = 0; i < links.count; i++)
		if (skip_prefix(links.item[i], "/dev/zvol/"))
			return links.item[i];
	return nullptr;
}

static const char *format_identity(const char *label, const char *value)
{
	if (!value || !*value)
		return nullptr;
	return format_string("%s:%s", label,
			     join_strings(split_string(sanitize_string(value), " "), "_"));
}

/* Returns NULL unless @syspath is an attached loop device. */
const char *get_loop_identity(const char *syspath)
{
	const char *file = read_attribute(syspath, "loop/backing_file");

	if (!*file)
		return nullptr;
	return format_identity("loop", format_string("%s+%s", file,
						     read_attribute(syspath, "loop/offset")));
}

/*
 * A file system's device number can change at a boot, and an inode number is reused, so the birth
 * time identifies the file.
 */
static const char *get_file_identity(const char *path)
{
	struct statx status;

	if (statx(AT_FDCWD, path, 0, STATX_INO | STATX_BTIME, &status) ||
	    !(status.stx_mask & STATX_BTIME))
		return nullptr;
	return format_string("file:%llu@%lld.%09u", status.stx_ino, status.stx_btime.tv_sec,
			     status.stx_btime.tv_nsec);
}

/* Prefers sysfs attributes, which do not depend on udev having processed @disk. */
static const char *get_disk_identity(struct udev_device *disk)
{
	static const char *const sources[][2] = {
		{ "dm-uuid", "dm/uuid" },
		{ "dm-name", "dm/name" },
		{ "md-uuid", "md/uuid" },
		{ "wwid", "wwid" },
		{ "wwid", "device/wwid" },
		{ "wwid", "trs/wwid" },
		{ "serial", "serial" },
	};
	const char *dir = udev_device_get_syspath(disk);

	for (size_t i = 0; i < ARRAY_SIZE(sources); i++) {
		const char *value = read_attribute(dir, sources[i][1]);

		if (*value && !strings_equal(value, NO_MD_UUID))
			return format_identity(sources[i][0], value);
	}
	return get_loop_identity(dir) ?:
	       format_identity("serial", udev_device_get_property_value(disk, "ID_SERIAL")) ?:
	       format_identity("zvol", get_zvol_name(disk));
}

const char *backing_get_identity(struct udev_device *device)
{
	const char *dir = udev_device_get_syspath(device), *disk;

	if (!strings_equal(udev_device_get_devtype(device), "partition"))
		return get_disk_identity(device);
	disk = get_disk_identity(udev_device_get_parent(device));
	if (!disk)
		return nullptr;
	return format_string("%s:part%s+%s", disk, read_attribute(dir, "partition"),
			     read_attribute(dir, "start"));
}

/* Maps an identity to an array of the device nodes of the disks that have it. */
static struct json_object *disks_by_identity;

/* The next inspection reads all disks again. Without the cache, that would take quadratic time. */
void backing_clear_cache(void)
{
	json_object_put(disks_by_identity);
	disks_by_identity = nullptr;
}

/* A hidden NVMe path has no device node. */
static void fill_cache(struct udev *udev)
{
	struct list names = list_directory("/sys/block");

	backing_clear_cache();
	disks_by_identity = json_object_new_object();
	for (size_t i = 0; i < names.count; i++) {
		void *mark = arena_alloc(1);
		struct udev_device *disk =
			udev_device_new_from_syspath(udev,
						     format_string("/sys/block/%s", names.item[i]));
		const char *node = disk ? udev_device_get_devnode(disk) : nullptr;
		const char *identity = node ? get_disk_identity(disk) : nullptr;

		if (identity)
			json_object_array_add(get_member(disks_by_identity, identity) ?:
					      put_array(disks_by_identity, identity),
					      json_object_new_string(node));
		udev_device_unref(disk);
		arena_release(mark);
	}
}

/* Only hardware can duplicate an identity. */
static const char *find_duplicate(struct udev_device *device)
{
	struct udev_device *disk = strings_equal(udev_device_get_devtype(device), "partition") ?
					   udev_device_get_parent(device) :
					   device;
	const char *identity = get_disk_identity(disk) ?: "", *node = udev_device_get_devnode(disk);
	struct list nodes;

	if (!skip_prefix(identity, "serial:") && !skip_prefix(identity, "wwid:"))
		return nullptr;
	if (!list_contains(get_list(disks_by_identity, identity), node))
		fill_cache(udev_device_get_udev(disk));
	nodes = get_list(disks_by_identity, identity);
	for (size_t i = 0; i < nodes.count; i++)
		if (!strings_equal(nodes.item[i], node))
			return format_string("%s", nodes.item[i]);
	return nullptr;
}

static bool is_stable_path(const char *path, const char *node)
{
	if (*path != '/' || strings_equal(path, node) || skip_prefix(path, "/dev/block/"))
		return false;
	return !skip_prefix(path, "/dev/disk/") ||
	       (skip_prefix(path, "/dev/disk/by-id/") && !strstr(path, "/lvm-pv-uuid-"));
}

static const char *get_stable_name(struct udev_device *device, const char *path, bool has_duplicate)
{
	const char *node = udev_device_get_devnode(device) ?: path;

	/* Any event can reassign a by-id link between two disks with the same identity. */
	if (has_duplicate)
		return find_link(device, "/dev/disk/by-path/") ?: format_string("%s", node);
	if (is_stable_path(path, node))
		return path;
	return find_link(device, "/dev/mapper/") ?: find_link(device, "/dev/zvol/") ?:
	       find_link(device, "/dev/disk/by-id/") ?: format_string("%s", node);
}

static int inspect_file(const char *path, struct backing *backing)
{
	backing->identity = get_file_identity(path);
	backing->stable_name = *path == '/' ? path : realpath(path, arena_alloc(PATH_MAX));
	return backing->stable_name ? 0 : log_error(errno, "%s: %m", path);
}

int backing_inspect(const char *path, struct backing *backing)
{
	struct udev_device *device;
	struct stat status;
	struct udev *udev;
	int result = 0;

	if (stat(path, &status))
		return log_error(errno, "%s: %m", path);
	*backing = (struct backing){ .key = get_backing_key(path) };
	if (S_ISREG(status.st_mode))
		return inspect_file(path, backing);
	if (!S_ISBLK(status.st_mode))
		return log_error(ENOTBLK, "%s is not a block device or a regular file", path);
	udev = udev_new();
	device = udev_device_new_from_devnum(udev, 'b', status.st_rdev);
	if (device) {
		backing->number = status.st_rdev;
		backing->identity = backing_get_identity(device);
		backing->duplicate = find_duplicate(device);
		backing->stable_name = get_stable_name(device, path, backing->duplicate);
	} else {
		result = log_error(ENOENT, "%s: block device %u:%u does not exist", path,
				   major(status.st_rdev), minor(status.st_rdev));
	}
	udev_device_unref(device);
	udev_unref(udev);
	return result;
}
