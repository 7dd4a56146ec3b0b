// SPDX-License-Identifier: GPL-2.0-or-later
/* The export command: creates exports and saves their configuration. */
#include <stdlib.h>
#include <unistd.h>

#include "commands/command.h"
#include "commands/export.h"
#include "commands/export_flags.h"
#include "commands/export_limits.h"
#include "commands/export_loop.h"
#include "commands/key.h"
#include "commands/listen.h"
#include "commands/noscan.h"
#include "config/config.h"
#include "config/value.h"
#include "driver/backing.h"
#include "driver/module.h"
#include "driver/tls.h"
#include "util/file.h"
#include "util/log.h"

static const char *get_access_mode(const struct settings *requested)
{
	return settings_get(requested, OPT_ACCESS_MODE) ?: "rw";
}

/* Identifies the running export, so that a runtime entry of an earlier one is ignored. */
static const char *get_instance_prefix(const char *name)
{
	return format_string("%s %s ", read_attribute(get_export_dir(name), "uuid"),
			     read_attribute(get_export_dir(name), "device"));
}

/* Returns the key of what the export has open. Its path may since be renamed or reused. */
static const char *get_open_backing_key(const char *name)
{
	return skip_prefix(runtime_read(RUNTIME_DEVICE, name) ?: "", get_instance_prefix(name)) ?:
	       get_backing_key(read_attribute(get_export_dir(name), "device"));
}

/* Returns 0 unless the export has a block device open. */
dev_t export_get_device(const char *name)
{
	return strtoull(get_open_backing_key(name), nullptr, 10);
}

static int record_device(const char *name, const struct backing *backing)
{
	return runtime_write(RUNTIME_DEVICE, name,
			     format_string("%s%s", get_instance_prefix(name), backing->key));
}

static bool is_identity_checked(const struct settings *settings)
{
	return strcasecmp(settings_get(settings, OPT_DEVICE_ID) ?: "none", "none");
}

static int check_identity(const char *name, const struct settings *requested,
			  const struct backing *backing)
{
	const char *expected = settings_get(requested, OPT_DEVICE_ID);

	if (!is_identity_checked(requested) || !strcasecmp(expected, backing->identity ?: ""))
		return 0;
	return log_error(EMEDIUMTYPE, "export %s expects device-id %s, but %s has %s", name,
			 expected, settings_get(requested, OPT_DEVICE),
			 backing->identity ?: "no identity");
}

/* Of two disks with one identity, only a by-path link selects the same one at every boot. */
static int check_identity_unique(const char *path, const struct backing *backing)
{
	if (!backing->duplicate || is_port_link(path))
		return 0;
	return log_error(ENOTUNIQ, "%s and %s both have the identity %s; %s", path,
			 backing->duplicate, backing->identity,
			 "save the export with a /dev/disk/by-path link, or with device-id none");
}

static int inspect_config_device(const char *name, const struct settings *config,
				 struct backing *backing)
{
	const char *path = export_get_config_path(name, config);

	return backing_inspect(path, backing) ?:
	       is_identity_checked(config) ? check_identity_unique(path, backing) : 0;
}

/* A missing parent is an error: the file system that has the metadata may not be mounted yet. */
static int create_state_directory(void)
{
	const char *state_dir = get_loaded_module_info("trs_server", "parameters/state_dir");

	return state_dir && *state_dir ? make_directory(prefix_root(state_dir), 0700) : 0;
}

static int create_export(const char *name, const struct settings *requested,
			 const struct backing *backing)
{
	const char *uuid = settings_get(requested, OPT_UUID), *line;
	struct list rules = settings_get_all(requested, OPT_ALLOW);
	int result = (settings_is_enabled(requested, OPT_TLS) ? tls_prepare() : 0) ?:
		     listen_apply_config() ?: create_state_directory();

	line = format_string("name=%s device=%s access_mode=%s rnbd=%d%s%s%s", name,
			     backing->stable_name, get_access_mode(requested),
			     settings_is_enabled(requested, OPT_RNBD), uuid ? " uuid=" : "",
			     uuid ?: "", format_flag_options(requested));
	line = format_string("%s%s", line, format_limit_options(requested));
	for (size_t i = 0; i < rules.count && !result; i++) {
		result = key_load_for_rule(rules.item[i]);
		line = format_string("%s allow=%s", line, rules.item[i]);
	}
	result = result ?: write_attribute(get_control_dir(SERVER), "add_export", line);
	for (size_t i = 0; i < rules.count && !result; i++)
		result = record_rule_secret(rules.item[i]);
	return result ?: runtime_write(RUNTIME_CLIENTS, name, nullptr);
}

/* Returns the name of the first attribute that differs from @requested, or NULL. */
static const char *find_mismatch(const char *name, const struct settings *requested,
				 const struct backing *backing)
{
	const char *uuid = settings_get(requested, OPT_UUID), *dir = get_export_dir(name);

	if (strings_equal(read_attribute(dir, "state"), "removed"))
		return "state";
	if (!strings_equal(get_open_backing_key(name), backing->key))
		return "device";
	if (uuid && !strings_equal(uuid, read_attribute(dir, "uuid")))
		return "uuid";
	if (!strings_equal(get_access_mode(requested), read_attribute(dir, "access_mode")))
		return "access_mode";
	return settings_is_enabled(requested, OPT_RNBD) !=
	       strings_equal(read_attribute(dir, "rnbd"), "1") ? "rnbd" : nullptr;
}

static int check_running_export(const char *name, const struct settings *expected,
				const struct backing *backing)
{
	const char *mismatch = find_mismatch(name, expected, backing);

	if (!mismatch)
		return 0;
	return log_error(EEXIST, "%s is already exported with %s=%s; %s", name,
			 mismatch, read_attribute(get_export_dir(name), mismatch),
			 strings_equal(mismatch, "access_mode") ? "see trsctl set" :
								  "unexport it first");
}

static int activate_export(const char *name, const struct settings *requested,
			   const struct backing *backing, bool remove_other_rules)
{
	int result = check_identity(name, requested, backing) ?: driver_load(SERVER);

	if (result)
		return result;
	if (!file_exists(get_export_dir(name)))
		return create_export(name, requested, backing) ?:
		       record_device(name, backing);
	return check_running_export(name, requested, backing) ?:
	       record_device(name, backing) ?: export_set_flags(name, requested) ?:
	       export_set_limits(name, requested) ?:
	       export_set_rules(name, settings_get_all(requested, OPT_ALLOW), remove_other_rules);
}

int export_apply(const char *name)
{
	struct backing backing;
	struct settings config;
	int result, loop_fd = -1;

	result = config_lock() ?: config_read(CONFIG_EXPORT, name, &config) ?:
		 export_restore_loop(name, &config, &loop_fd) ?:
		 inspect_config_device(name, &config, &backing);
	if (!result) {
		add_flag_defaults(&config);
		add_limit_defaults(&config);
		result = activate_export(name, &config, &backing, true);
	}
	if (loop_fd >= 0)
		close(loop_fd);
	config_unlock();
	return result ?: noscan_mark_device(backing.number);
}

/* Logs how the running export differs from @config, and changes nothing. */
int export_compare_config(const char *name, const struct settings *config)
{
	struct list running = export_list_rules(name),
		    expected = settings_get_all(config, OPT_ALLOW);
	struct backing backing;
	int result = inspect_config_device(name, config, &backing) ?:
		     check_identity(name, config, &backing) ?:
		     check_running_export(name, config, &backing);

	keep_first_error(&result, export_compare_flags(name, config));
	keep_first_error(&result, export_compare_limits(name, config));
	if (!list_contains_all(running, expected) || !list_contains_all(expected, running))
		keep_first_error(&result,
				 log_error(EEXIST,
					   "the active rules are \"%s\"; see trsctl apply",
					   join_strings(running, " ")));
	return result;
}

static int save_export(const char *name, struct settings *config, struct settings *requested,
		       const struct backing *backing)
{
	const char *uuid = normalize_uuid(read_attribute(get_export_dir(name), "uuid"));

	if (!uuid)
		return log_error(ENOENT, "%s was removed before it could be saved", name);
	settings_set(config, OPT_DEVICE, backing->stable_name);
	settings_set(config, OPT_DEVICE_ID,
		     settings_get(requested, OPT_DEVICE_ID) ?: backing->identity);
	export_save_loop(config, backing);
	settings_set(config, OPT_UUID, uuid);
	settings_copy(config, requested, OPTION(ACCESS_MODE) | OPTION(RNBD));
	export_save_flags(name, config);
	export_save_limits(name, config);
	settings_replace(config, OPT_ALLOW, export_list_rules(name));
	return config_write(CONFIG_EXPORT, name, config);
}

/* A configured export keeps its UUID, so it must keep its device too. */
static void inherit_config(struct settings *requested, const struct settings *config)
{
	struct list rules = settings_get_all(config, OPT_ALLOW);

	list_merge(&rules, settings_get_all(requested, OPT_ALLOW));
	settings_replace(requested, OPT_ALLOW, rules);
	if (settings_is_enabled(requested, OPT_TLS) && !settings_get(requested, OPT_TCP))
		settings_set(requested, OPT_TCP, "yes");
	settings_inherit(requested, config, EXPORT_OPTIONS);
}

/* Without a unique identity, only the device path in @config may use the UUID in @config. */
static int check_config_device_name(const char *name, const struct settings *config,
				    const struct settings *options, const struct backing *backing)
{
	const char *device = settings_get(config, OPT_DEVICE);

	if (!device || (is_identity_checked(config) && !backing->duplicate) ||
	    settings_get(options, OPT_UUID) || strings_equal(device, backing->stable_name))
		return 0;
	return log_error(EMEDIUMTYPE, "%s is saved with the device %s; unexport --forget it first",
			 name, device);
}

/* A rename changes the path of the running export's device, and can change its identity. */
static int check_config_device(const char *name, struct settings *config,
			       const struct settings *options, const struct backing *backing)
{
	if (!strings_equal(get_open_backing_key(name), backing->key))
		return check_config_device_name(name, config, options, backing);
	if (is_identity_checked(config) && backing->identity)
		settings_set(config, OPT_DEVICE_ID, backing->identity);
	return 0;
}

static int check_persistent_identity(const struct settings *options, const struct backing *backing)
{
	if (!backing->identity && !settings_get(options, OPT_DEVICE_ID))
		return log_error(EINVAL, "%s has no WWID, UUID, serial number or birth time; %s",
				 settings_get(options, OPT_DEVICE),
				 "--device-id none saves it by path, with no identity check");
	if (settings_get(options, OPT_DEVICE_ID) && !is_identity_checked(options))
		return 0;
	return check_identity_unique(backing->stable_name, backing);
}

/* Only an export that is neither saved nor running gets TCP unasked: an upgrade opens no port. */
static int activate_requested_export(const char *name, struct settings *options,
				     const struct backing *backing)
{
	bool enables_tcp;
	int result = driver_load(SERVER);

	if (result)
		return result;
	enables_tcp = !config_exists(CONFIG_EXPORT, name) && !file_exists(get_export_dir(name)) &&
		      should_enable_tcp(options);
	if (enables_tcp)
		settings_set(options, OPT_TCP, "yes");
	result = activate_export(name, options, backing, false);
	if (!result && enables_tcp)
		log_notice("this host has no RDMA port, so %s accepts TCP, on port %s", name,
			   get_server_tcp_port());
	return result;
}

static void warn_if_unusable(const char *name)
{
	struct list rules = export_list_rules(name);

	if (!rules.count)
		log_notice("%s has no allow rule; see trsctl allow --help", name);
	else if (is_attribute_set(get_export_dir(name), "tls") && !has_key_rule(rules))
		log_notice("%s requires TLS, but has no key; run trsctl allow %s key:NAME", name,
			   name);
}

int cmd_export(struct list arguments, struct settings *options)
{
	const char *name = arguments.item[0], *device = arguments.item[1];
	bool should_save = settings_is_enabled(options, OPT_SAVE);
	struct settings config = {};
	struct backing backing;
	int result;

	result = config_check_export_mode(options, "") ?:
		 validate_name(validate_export_name, "export", name) ?:
		 settings_parse(options, OPT_DEVICE, device, "", nullptr) ?:
		 backing_inspect(device, &backing) ?:
		 option_parse(OPT_DEVICE, backing.stable_name, "", &(struct list){}) ?:
		 config_lock();
	if (!result && (should_save || config_exists(CONFIG_EXPORT, name)))
		result = config_read_or_init(CONFIG_EXPORT, name, &config) ?:
			 check_config_device(name, &config, options, &backing);
	if (result)
		return result;
	inherit_config(options, &config);
	result = config_check_tls(CONFIG_EXPORT, options, "") ?:
		 (should_save ? check_persistent_identity(options, &backing) : 0) ?:
		 activate_requested_export(name, options, &backing);
	if (!result && should_save)
		result = save_export(name, &config, options, &backing);
	config_unlock();
	result = result ?: noscan_mark_device(backing.number);
	if (!result)
		warn_if_unusable(name);
	return result;
}
