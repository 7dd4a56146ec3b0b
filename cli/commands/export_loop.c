// SPDX-License-Identifier: GPL-2.0-or-later
/*
 * Saved exports of loop devices. A loop device does not survive a boot and its number is arbitrary,
 * so its identity selects it, and trsctl attaches it again if it is missing.
 */
#include "commands/export_loop.h"
#include "config/config.h"
#include "driver/loop.h"
#include "driver/sysfs.h"
#include "util/file.h"
#include "util/log.h"

void export_save_loop(struct settings *config, const struct backing *backing)
{
	struct list values = {};

	if (loop_parse_identity(settings_get(config, OPT_DEVICE_ID), &(struct loop){}))
		values = make_list(loop_format_option(backing->number));
	settings_replace(config, OPT_LOOP, values);
}

/* Returns the path of the device or file of @config. Nothing may exist at it. */
const char *export_get_config_path(const char *name, const struct settings *config)
{
	const char *identity = settings_get(config, OPT_DEVICE_ID), *running_path;
	struct backing backing;
	struct loop loop;

	if (!loop_parse_identity(identity, &loop))
		return settings_get(config, OPT_DEVICE);
	running_path = read_attribute(get_export_dir(name), "device");
	if (get_device_number(running_path) && !backing_inspect(running_path, &backing) &&
	    strings_equal(backing.identity, identity))
		return running_path;
	return loop_find_device(&loop) ?: settings_get(config, OPT_DEVICE);
}

/* Version 0.1.0 saved no size limit. Returns one that excludes the file's other saved ranges. */
static uint64_t infer_size_limit(const struct loop *loop)
{
	uint64_t size_limit = 0;
	struct list names;

	config_list(CONFIG_EXPORT, &names);
	for (size_t i = 0; i < names.count; i++) {
		struct settings config;
		struct loop other;

		config_read_quietly(CONFIG_EXPORT, names.item[i], &config);
		if (loop_parse_identity(settings_get(&config, OPT_DEVICE_ID), &other) &&
		    strings_equal(other.file, loop->file) && other.offset > loop->offset &&
		    (!size_limit || other.offset - loop->offset < size_limit))
			size_limit = other.offset - loop->offset;
	}
	return size_limit;
}

/*
 * If @config is that of a loop device and @name is not running, attaches the device unless it is
 * attached already. The caller closes *@loop_fd, if that is set, after it has added the export.
 */
int export_restore_loop(const char *name, const struct settings *config, int *loop_fd)
{
	const char *option = settings_get(config, OPT_LOOP), *path, *device;
	struct loop loop;
	int result;

	if (!loop_parse_identity(settings_get(config, OPT_DEVICE_ID), &loop) ||
	    file_exists(get_export_dir(name)))
		return 0;
	if (!option || !loop_parse_option(option, &loop))
		loop.size_limit = infer_size_limit(&loop);
	/* With no file-id to check, an attached device needs no file, which may be deleted. */
	device = loop_find_device(&loop);
	if (device && !strcasecmp(loop.file_identity, "none"))
		return 0;
	result = loop_find_file(&loop, &path);
	if (result || device)
		return result;
	result = loop_attach(&loop, path,
			     strings_equal(settings_get(config, OPT_ACCESS_MODE), "ro"));
	if (result < 0)
		return result;
	*loop_fd = result;
	return 0;
}
