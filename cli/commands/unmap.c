// SPDX-License-Identifier: GPL-2.0-or-later
/* The unmap and remap commands, which both require the disk to be closed. */
#include "commands/command.h"
#include "config/config.h"
#include "driver/disk.h"
#include "driver/sysfs.h"
#include "driver/uevent.h"
#include "mirror/mirror.h"
#include "util/deadline.h"
#include "util/file.h"
#include "util/log.h"

constexpr int UDEV_PROBE_TIMEOUT_MS = 2000;
constexpr int RETRY_INTERVAL_MS = 250;

/* udev opens a host disk briefly after each change, such as mkfs or an unmount. */
static int write_when_closed(const char *disk, const char *name, const char *value,
			     const char *busy_advice)
{
	int64_t deadline = make_deadline(UDEV_PROBE_TIMEOUT_MS);
	const char *message;
	bool is_busy;
	int result;

	do {
		result = try_write_attribute(get_disk_dir(disk), name, value, &message);
		is_busy = result == -EBUSY && file_exists(get_disk_dir(disk));
	} while (is_busy && is_udev_running() && sleep_before_retry(deadline, RETRY_INTERVAL_MS));
	if (!result)
		return 0;
	return log_error(-result, "%s%s", prefix_disk_name(disk, message),
			 is_busy ? busy_advice : "");
}

int cmd_unmap(struct list arguments, struct settings *options)
{
	const char *mode = settings_is_enabled(options, OPT_FORCE) ? "force" : "normal", *map,
		   *disk;
	int result = select_map(arguments.item[0], &map, &disk);

	if (!result && disk)
		result = write_when_closed(disk, "unmap_device", mode,
					   "; close it, or use --force to fail its I/O");
	return result ?:
	       config_delete_or_warn(CONFIG_MAP, map, settings_is_enabled(options, OPT_FORGET));
}

static int remap_disk(const char *disk)
{
	return write_when_closed(disk, "remap_device", "1", "");
}

static int remap_failed_disks(void)
{
	struct list disks = list_disks();
	int result = 0;

	for (size_t i = 0; i < disks.count; i++) {
		const char *disk = disks.item[i],
			   *reason = read_attribute(get_disk_dir(disk), "reason");

		if (!skip_prefix(read_attribute(get_disk_dir(disk), "state"), "failed") ||
		    is_mirror_leg(disk))
			continue;
		if (strings_equal(get_disk_error_code(disk), "writer_revoked"))
			keep_first_error(&result,
					 log_error(EPERM,
						   "%s: %s; only trsctl remap %s readmits it", disk,
						   reason, disk));
		else
			keep_first_error(&result, remap_disk(disk));
	}
	return result;
}

int cmd_remap(struct list arguments, struct settings *options)
{
	const char *map, *disk;
	int result;

	if (settings_is_enabled(options, OPT_ALL) == !!arguments.count)
		return log_error(EINVAL, "usage: trsctl remap DISK, or trsctl remap --all");
	if (!arguments.count)
		return remap_failed_disks();
	result = select_map(arguments.item[0], &map, &disk);
	if (!result && !disk)
		return log_error(ENOENT, "%s is saved but not mapped; see trsctl apply",
				 arguments.item[0]);
	return result ?: remap_disk(disk);
}
