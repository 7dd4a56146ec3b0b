// SPDX-License-Identifier: GPL-2.0-or-later
/* Triggers udev events for a block device, and waits until udev has processed them. */
#include <libudev.h>

#include "config/value.h"
#include "driver/sysfs.h"
#include "driver/uevent.h"
#include "util/deadline.h"
#include "util/file.h"
#include "util/log.h"

constexpr int MONITOR_BUFFER_SIZE = 16 << 20;

bool is_udev_running(void)
{
	return file_exists(prefix_root("/run/udev/control"));
}

/* Returns @syspath, followed by the syspaths of its partitions. */
struct list list_with_partitions(const char *syspath)
{
	struct list names = list_directory(syspath), syspaths = make_list(syspath);

	for (size_t i = 0; i < names.count; i++)
		if (file_exists(format_string("%s/%s/partition", syspath, names.item[i])))
			list_add(&syspaths, format_string("%s/%s", syspath, names.item[i]));
	return syspaths;
}

static bool wait_for_event(struct udev_monitor *monitor, const char *uuid)
{
	int64_t deadline = make_deadline(UDEV_TIMEOUT_MS);
	bool found = false;

	while (!found && wait_until_readable(udev_monitor_get_fd(monitor), deadline)) {
		struct udev_device *event = udev_monitor_receive_device(monitor);

		found = event &&
			strings_equal(udev_device_get_property_value(event, "SYNTH_UUID"), uuid);
		udev_device_unref(event);
	}
	return found;
}

/*
 * Returns when udev has processed a new change event, and so every earlier event of the device.
 * @argument is NULL or NAME=VALUE, which rules see as SYNTH_ARG_NAME.
 */
int uevent_trigger_and_wait(const char *syspath, const char *argument)
{
	struct udev *udev = udev_new();
	struct udev_monitor *monitor = udev_monitor_new_from_netlink(udev, "udev");
	const char *uuid = generate_uuid();
	int result;

	if (!monitor || udev_monitor_set_receive_buffer_size(monitor, MONITOR_BUFFER_SIZE) < 0 ||
	    udev_monitor_enable_receiving(monitor) < 0)
		result = log_error(EIO, "cannot listen for udev events");
	else
		result = write_attribute(syspath, "uevent",
					 trim_whitespace(format_string("change %s %s", uuid,
								       argument ?: "")));
	if (!result && !wait_for_event(monitor, uuid))
		result = log_error(EIO, "udev did not process %s within %d s",
				   get_basename(syspath), UDEV_TIMEOUT_MS / 1000);
	udev_monitor_unref(monitor);
	udev_unref(udev);
	return result;
}
