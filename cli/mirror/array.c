// SPDX-License-Identifier: GPL-2.0-or-later
/*
 * A mirror's md array. It uses md's own interface, because mdadm selects an array's members by its
 * own rules, and lets the kernel scan a new array for partitions.
 */
#include <fcntl.h>
#include <linux/major.h>
#include <linux/raid/md_u.h>
#include <stdio.h>
#include <sys/ioctl.h>
#include <sys/sysmacros.h>
#include <unistd.h>

#include "blkdev/mirror_label.h"
#include "driver/backing.h"
#include "driver/module.h"
#include "driver/sysfs.h"
#include "mirror/array.h"
#include "util/deadline.h"
#include "util/file.h"
#include "util/log.h"

/* For udev's brief open of the array, and for md's release of a failed member. */
constexpr int BUSY_TIMEOUT_MS = 2000;
constexpr int BUSY_RETRY_MS = 100;

const char *get_array_disk(const char *name)
{
	return format_string(TRS_MIRROR_DISK_PREFIX "%s", name);
}

const char *get_array_device(const char *name)
{
	return format_string("/dev/%s", get_array_disk(name));
}

const char *get_array_dir(const char *name)
{
	return prefix_root(format_string("/sys/block/%s", get_array_disk(name)));
}

/* No read takes md's lock, so none waits while the mirror is blocked. */
const char *array_read(const char *name, const char *attribute)
{
	return read_attribute(get_array_dir(name), attribute);
}

bool array_exists(const char *name)
{
	return file_exists(get_array_dir(name));
}

bool array_is_running(const char *name)
{
	const char *state = array_read(name, "md/array_state");

	return *state && !strings_equal(state, "clear") && !strings_equal(state, "inactive");
}

/* Returns comma-separated flags such as in_sync, faulty and spare, or "" for a non-member. */
const char *array_get_member_state(const char *name, const char *disk)
{
	return array_read(name, format_string("md/dev-%s/state", disk));
}

bool array_is_syncing(const char *name)
{
	const char *action = array_read(name, "md/sync_action");

	return *action && !strings_equal(action, "idle");
}

double array_get_sync_percent(const char *name)
{
	double completed, total;

	if (sscanf(array_read(name, "md/sync_completed"), "%lf / %lf", &completed, &total) != 2 ||
	    !total)
		return 0;
	return 100 * completed / total;
}

/* Returns 0 or a negative errno, without a message. */
static int write_file(const char *path, const char *value)
{
	int fd = open(path, O_WRONLY | O_CLOEXEC), result;

	if (fd < 0)
		return -errno;
	result = write(fd, value, strlen(value)) < 0 ? -errno : 0;
	close(fd);
	return result;
}

static int write_when_idle(const char *path, const char *value)
{
	int64_t deadline = make_deadline(BUSY_TIMEOUT_MS);
	int result;

	do
		result = write_file(path, value);
	while (result == -EBUSY && sleep_before_retry(deadline, BUSY_RETRY_MS));
	return result ? log_error(-result, "cannot write \"%s\" to %s: %s", value, path,
				  strerror(-result)) : 0;
}

int array_write(const char *name, const char *attribute, const char *value)
{
	return write_when_idle(format_string("%s/%s", get_array_dir(name), attribute), value);
}

int array_write_member(const char *name, const char *disk, const char *attribute, const char *value)
{
	return array_write(name, format_string("md/dev-%s/%s", disk, attribute), value);
}

/* Creates the array's device, with no members. */
int array_create(const char *name)
{
	int result = file_exists("/sys/module/raid1") ? 0 : module_load("raid1");

	if (result || array_exists(name))
		return result;
	return write_when_idle("/sys/module/md_mod/parameters/new_array", get_array_disk(name));
}

/* Returns 0 or a negative errno, without a message. */
static int call_ioctl(const char *name, unsigned long request, void *argument)
{
	int fd = open(get_array_device(name), O_RDWR | O_CLOEXEC), result;

	if (fd < 0)
		return -errno;
	result = ioctl(fd, request, argument) ? -errno : 0;
	close(fd);
	return result;
}

static int report_error(const char *name, const char *operation, int result)
{
	return result ? log_error(EIO, "md cannot %s %s: %s; see the kernel log", operation,
				  get_array_device(name), strerror(-result)) : 0;
}

/* md copies only the chunks in its bitmap if the superblock of @disk is recent enough. */
int array_add_member(const char *name, const char *disk)
{
	dev_t number = get_device_number(format_string("/dev/%s", disk));
	mdu_disk_info_t member = { .major = major(number), .minor = minor(number) };

	return report_error(name, format_string("add %s to", disk),
			    call_ioctl(name, ADD_NEW_DISK, &member));
}

int array_run(const char *name, struct list disks)
{
	mdu_array_info_t format = { .major_version = 1, .minor_version = 2 };
	int result = report_error(name, "assemble", call_ioctl(name, SET_ARRAY_INFO, &format));

	for (size_t i = 0; i < disks.count && !result; i++)
		result = array_add_member(name, disks.item[i]);
	result = result ?: report_error(name, "start", call_ioctl(name, RUN_ARRAY, nullptr));
	/* With md_mod.start_ro=1, nothing would be resynchronised before the first write. */
	if (!result && strings_equal(array_read(name, "md/array_state"), "read-auto"))
		result = array_write(name, "md/array_state", "active");
	return result;
}

int array_remove_member(const char *name, const char *disk)
{
	return array_write_member(name, disk, "state", "faulty") ?:
	       array_write_member(name, disk, "state", "remove");
}

/* Waits while the mirror is blocked. */
int array_stop(const char *name)
{
	int64_t deadline = make_deadline(BUSY_TIMEOUT_MS);
	int result;

	do
		result = array_exists(name) ? call_ioctl(name, STOP_ARRAY, nullptr) : 0;
	while (result == -EBUSY && sleep_before_retry(deadline, BUSY_RETRY_MS));
	if (result == -EBUSY)
		return log_error(EBUSY, "%s is open; close it, or use --force to fail its I/O",
				 get_array_device(name));
	return array_is_running(name) ? report_error(name, "stop", result) : 0;
}
