// SPDX-License-Identifier: GPL-2.0-or-later
/* The stop command, for shutdown. It changes no configuration file. */
#include <stdlib.h>
#include <unistd.h>

#include "commands/command.h"
#include "commands/export.h"
#include "config/runtime.h"
#include "driver/disk.h"
#include "driver/sysfs.h"
#include "mirror/command.h"
#include "util/file.h"
#include "util/log.h"
#include "util/process.h"

constexpr int SHUTDOWN_TIMEOUT_SECONDS = 30;
constexpr int SYNC_TIMEOUT_MS = (SHUTDOWN_TIMEOUT_SECONDS + 5) * 1000;

/* A disk that inherits the timeout has no number, and is left as it is. */
static int cap_no_path_timeout(const char *dir)
{
	int timeout = atoi(read_attribute(dir, "no_path_timeout"));

	if (timeout >= 0 && timeout <= SHUTDOWN_TIMEOUT_SECONDS)
		return 0;
	return write_attribute(dir, "no_path_timeout",
			       format_string("%d", SHUTDOWN_TIMEOUT_SECONDS));
}

static int cap_no_path_timeouts(void)
{
	struct list sessions = list_sessions(CLIENT), disks = list_disks();
	int result = 0;

	for (size_t i = 0; i < sessions.count; i++)
		keep_first_error(&result,
				 cap_no_path_timeout(get_session_dir(CLIENT, sessions.item[i])));
	for (size_t i = 0; i < disks.count; i++)
		keep_first_error(&result, cap_no_path_timeout(get_disk_dir(disks.item[i])));
	return result;
}

/* sync() also waits for file systems that no_path_timeout does not limit. */
static int sync_with_timeout(void)
{
	struct child *children = nullptr;
	pid_t pid = fork_child(&children, "sync");

	if (!pid) {
		sync();
		exit(0);
	}
	return pid < 0 ? pid : wait_for_children(&children, make_deadline(SYNC_TIMEOUT_MS));
}

static int unmap_if_idle(const char *disk)
{
	const char *message;
	int result = try_write_attribute(get_disk_dir(disk), "unmap_device", "normal", &message);

	if (result)
		log_notice("%s", prefix_disk_name(disk, message));
	return result == -EBUSY && file_exists(get_disk_dir(disk)) ? 0 : result;
}

/*
 * A disk that md, LVM or a mount without _netdev still holds stays mapped: removing it would
 * degrade an array or lose cached writes. sync() flushes those while the network is up. Disks are
 * unmapped in parallel, since each can wait 10 s for an unreachable server.
 */
static int unmap_idle_disks(void)
{
	struct list disks = list_disks();
	struct child *children = nullptr;
	int result = 0;

	for (size_t i = 0; i < disks.count; i++) {
		pid_t pid = fork_child(&children, format_string("unmapping %s", disks.item[i]));

		if (!pid)
			exit(-unmap_if_idle(disks.item[i]));
		keep_first_error(&result, pid < 0 ? pid : 0);
	}
	keep_first_error(&result, wait_for_children(&children, NO_DEADLINE));
	if (list_disks().count)
		keep_first_error(&result, sync_with_timeout());
	return result;
}

static int remove_exports(void)
{
	struct list exports = list_exports();
	int result = 0;

	list_merge(&exports, runtime_list(RUNTIME_UNRELEASED));
	for (size_t i = 0; i < exports.count; i++) {
		int error = export_remove(exports.item[i]);

		keep_first_error(&result, error == -ENOENT ? 0 : error);
	}
	return result;
}

int cmd_stop(struct list, struct settings *options)
{
	int result = cap_no_path_timeouts();

	keep_first_error(&result, limit_mirror_timeouts(SHUTDOWN_TIMEOUT_SECONDS));
	if (!settings_is_enabled(options, OPT_PREPARE)) {
		keep_first_error(&result, stop_idle_mirrors());
		keep_first_error(&result, unmap_idle_disks());
		keep_first_error(&result, remove_exports());
	}
	return result;
}
