// SPDX-License-Identifier: GPL-2.0-or-later
/* Kernel modules, installed and loaded. */
#include <libkmod.h>
#include <sys/utsname.h>
#include <unistd.h>

#include "driver/module.h"
#include "util/file.h"
#include "util/log.h"

/* In the order of loading. */
const char *const module_names[MODULE_COUNT] = {
	"trs_transport", "trs_rdma", "trs_tcp", "trs_client", "trs_server"
};

const char *get_running_kernel(void)
{
	static struct utsname names;

	uname(&names);
	return names.release;
}

static const char *get_modules_dir(const char *kernel)
{
	return prefix_root(format_string("/lib/modules/%s", kernel));
}

/* Lists the running kernel first. Skips header-only directories and those of removed kernels. */
struct list list_installed_kernels(void)
{
	struct list names = list_directory(get_modules_dir("")),
		    kernels = make_list(get_running_kernel());

	for (size_t i = 0; i < names.count; i++)
		if (file_exists(format_string("%s/kernel", get_modules_dir(names.item[i]))))
			list_add_unique(&kernels, names.item[i]);
	return kernels;
}

/* The returned module holds a reference to its kmod context. */
static struct kmod_module *find_module(const char *kernel, const char *name)
{
	struct kmod_ctx *context = kmod_new(get_modules_dir(kernel), nullptr);
	struct kmod_module *module;

	if (!context)
		return nullptr;
	kmod_set_log_priority(context, 0);
	if (kmod_module_new_from_name(context, name, &module))
		module = nullptr;
	kmod_unref(context);
	if (module && !kmod_module_get_path(module)) {
		kmod_module_unref(module);
		return nullptr;
	}
	return module;
}

/* Returns @field as modinfo does: NULL if the module is not installed, "" if it lacks @field. */
const char *get_module_info(const char *kernel, const char *name, const char *field)
{
	struct kmod_module *module = find_module(kernel, name);
	struct kmod_list *fields = nullptr, *entry;
	const char *value = nullptr;

	if (!module)
		return nullptr;
	if (kmod_module_get_info(module, &fields) >= 0)
		value = "";
	kmod_list_foreach(entry, fields)
		if (strings_equal(kmod_module_info_get_key(entry), field))
			value = format_string("%s", kmod_module_info_get_value(entry));
	kmod_module_info_free_list(fields);
	kmod_module_unref(module);
	return value;
}

/* Returns NULL if @module is not loaded. */
const char *get_loaded_module_info(const char *module, const char *field)
{
	const char *dir = prefix_root(format_string("/sys/module/%s", module));

	return file_exists(dir) ? read_attribute(dir, field) : nullptr;
}

int module_load(const char *name)
{
	struct kmod_module *module = find_module(get_running_kernel(), name);
	int result;

	if (!module)
		return log_error(ENOPKG, "module %s is not installed for kernel %s; %s", name,
				 get_running_kernel(), "see trsctl doctor");
	result = kmod_module_probe_insert_module(module, 0, nullptr, nullptr, nullptr, nullptr);
	kmod_module_unref(module);
	if (!result)
		return 0;
	return log_error(result == -EPERM ? EPERM : ENOPKG, "cannot load %s: %s; %s", name,
			 result < 0 ? strerror(-result) : "its install command failed",
			 geteuid() ? "run trsctl as root" : "see trsctl doctor");
}

int driver_load(enum role role)
{
	if (file_exists(get_control_dir(role)))
		return 0;
	return module_load(role == CLIENT ? "trs_client" : "trs_server");
}

/* Returns "" if trs_server is not loaded, or has no TCP transport. */
const char *get_server_tcp_port(void)
{
	return get_loaded_module_info("trs_server", "parameters/tcp_port") ?: "";
}
