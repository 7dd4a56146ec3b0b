// SPDX-License-Identifier: GPL-2.0-or-later
/* The unexport command. */
#include "commands/command.h"
#include "commands/export.h"
#include "commands/noscan.h"
#include "config/config.h"
#include "config/runtime.h"
#include "config/value.h"
#include "driver/sysfs.h"
#include "util/file.h"
#include "util/log.h"

/* Returns the host names of the clients that use the export or wait for it, or NULL if none. */
static const char *get_client_names(const char *name)
{
	struct list lines = split_string(read_attribute(get_export_dir(name), "clients"), "\n"),
		    hostnames = {};

	if (!file_exists(get_export_dir(name)))
		return runtime_read(RUNTIME_CLIENTS, name);
	for (size_t i = 0; i < lines.count; i++) {
		struct list columns = split_string(lines.item[i], " ");

		if (columns.count > COLUMN_HOSTNAME)
			list_add_unique(&hostnames, columns.item[COLUMN_HOSTNAME]);
	}
	return hostnames.count ? join_strings(hostnames, ", ") : nullptr;
}

/*
 * The driver accepts @name until it has released the device, which can be after the export's
 * directory is removed. Returns -ENOENT, without logging, if the driver does not know @name.
 */
int export_remove(const char *name)
{
	const char *clients = get_client_names(name), *message;
	int result = -ENOENT;
	bool failed;

	if (file_exists(get_control_dir(SERVER)))
		result = try_write_attribute(get_control_dir(SERVER), "remove_export", name,
					     &message);
	failed = result && result != -ENOENT;
	if (failed)
		result = convert_to_local_error(log_error(-result, "%s", message));
	if (!file_exists(get_export_dir(name))) {
		keep_first_error(&result,
				 runtime_write(RUNTIME_UNRELEASED, name, failed ? "" : nullptr));
		keep_first_error(&result, runtime_write(RUNTIME_CLIENTS, name, clients));
	}
	return result;
}

static int remove_export_and_config(const char *name, bool delete_config, bool force)
{
	const char *clients = get_client_names(name),
		   *uuid = read_attribute(get_export_dir(name), "uuid");
	bool has_config = config_exists(CONFIG_EXPORT, name);
	int result;

	if (delete_config && clients && !force && (has_config || *uuid))
		return log_error(EBUSY, "%s is in use by %s; unmap it there, or use --force to %s",
				 name, clients, "delete the UUID that those disks require");
	result = export_remove(name);
	if (!delete_config && clients && !has_config && *uuid)
		log_notice("%s was not saved; %s can resume only if it is exported with --uuid %s",
			   name, clients, uuid);
	if (result == -ENOENT)
		result = has_config ? 0 : log_error(ENOENT, "export %s does not exist", name);
	return result ?: config_delete_or_warn(CONFIG_EXPORT, name, delete_config);
}

int cmd_unexport(struct list arguments, struct settings *options)
{
	const char *name = arguments.item[0];
	int result = validate_name(validate_export_name, "export", name) ?: config_lock() ?:
		     remove_export_and_config(name, settings_is_enabled(options, OPT_FORGET),
					      settings_is_enabled(options, OPT_FORCE));

	config_unlock();
	return result ?: noscan_release_unexported();
}
