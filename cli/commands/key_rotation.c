// SPDX-License-Identifier: GPL-2.0-or-later
/*
 * The actions "key rotate" and "key retire". After each step on either host, the running and the
 * saved state of both hosts admit the clients, so a reconnect or a reboot may come at any time.
 */
#include "commands/command.h"
#include "commands/export.h"
#include "commands/key.h"
#include "commands/key_rotation.h"
#include "commands/session.h"
#include "config/config.h"
#include "driver/sysfs.h"
#include "mirror/mirror.h"
#include "util/file.h"
#include "util/log.h"

struct rotation {
	const char *old_key, *new_key;
	bool has_found_key;	/* either one, so that the command can be repeated */
};

/* Returns a rule with the new key for each of @rules that has the old one. */
static struct list derive_rules(struct rotation *rotation, struct list rules)
{
	struct list derived = filter_rules_by_key(rules, rotation->old_key);

	for (size_t i = 0; i < derived.count; i++)
		derived.item[i] = format_string("key:%s%s", rotation->new_key,
						strchrnul(derived.item[i], '@'));
	rotation->has_found_key |= derived.count ||
				   filter_rules_by_key(rules, rotation->new_key).count;
	return derived;
}

static int extend_running_export(struct rotation *rotation, const char *name)
{
	return export_set_rules(name, derive_rules(rotation, export_list_rules(name)), false);
}

static int extend_saved_export(struct rotation *rotation, const char *name)
{
	struct settings config;
	struct list rules, derived;
	int result = config_read(CONFIG_EXPORT, name, &config);

	if (result)
		return result;
	rules = settings_get_all(&config, OPT_ALLOW);
	derived = derive_rules(rotation, rules);
	list_merge(&rules, derived);
	if (rules.count > TRS_MAX_RULES)
		return log_error(EUSERS, "%s would have %zu rules (maximum %d)",
				 config_get_path(CONFIG_EXPORT, name), rules.count, TRS_MAX_RULES);
	settings_replace(&config, OPT_ALLOW, rules);
	return derived.count ? config_write(CONFIG_EXPORT, name, &config) : 0;
}

/* A session that has the new key is written too: an earlier attempt may have left a path. */
static int switch_session(struct rotation *rotation, const char *session)
{
	const char *key = session_get_option(session, OPT_KEY), *message;
	int result;

	if (!strings_equal(key, rotation->old_key) && !strings_equal(key, rotation->new_key))
		return 0;
	rotation->has_found_key = true;
	if (!is_attribute_writable(get_session_dir(CLIENT, session), "key"))
		return log_error(EOPNOTSUPP, "session %s: the loaded trs_client cannot change %s",
				 session, "a key; see trsctl doctor");
	result = try_write_attribute(get_session_dir(CLIENT, session), "key", rotation->new_key,
				     &message);
	if (result)
		log_error(-result, "session %s: %s", session, message);
	if (strings_equal(session_get_option(session, OPT_KEY), rotation->new_key) &&
	    (!result || strings_equal(key, rotation->old_key)))
		keep_first_error(&result, key_record_secret(RUNTIME_SESSION_SECRET, session,
							    rotation->new_key));
	return result;
}

/* The files of a session that could not switch keep the old key. */
static int switch_saved_map(struct rotation *rotation, const char *name)
{
	const char *running_key = session_get_option(get_map_session(name), OPT_KEY), *key;
	struct settings config;
	int result = config_read(CONFIG_MAP, name, &config);

	key = settings_get(&config, OPT_KEY);
	rotation->has_found_key |= strings_equal(key, rotation->old_key) ||
				   strings_equal(key, rotation->new_key);
	if (result || !strings_equal(key, rotation->old_key) ||
	    strings_equal(running_key, rotation->old_key))
		return result;
	settings_set(&config, OPT_KEY, rotation->new_key);
	return config_write(CONFIG_MAP, name, &config);
}

/* A mirror keeps the old key while the session of any leg has it. */
static int switch_mirror(struct rotation *rotation, const char *name)
{
	struct mirror mirror;
	int result = mirror_load(&mirror, name);
	const char *key = result ? nullptr : settings_get(&mirror.config, OPT_KEY);

	rotation->has_found_key |= strings_equal(key, rotation->old_key) ||
				   strings_equal(key, rotation->new_key);
	if (!strings_equal(key, rotation->old_key))
		return result;
	for (auto leg = mirror.legs; leg->name; leg++) {
		const char *session =
			leg->disk ? read_attribute(get_disk_dir(leg->disk), "session") : nullptr;

		if (session && strings_equal(session_get_option(session, OPT_KEY), key))
			return 0;
	}
	settings_set(&mirror.config, OPT_KEY, rotation->new_key);
	return mirror_store(&mirror, config_exists(CONFIG_MIRROR, name));
}

static int rotate_each(struct rotation *rotation, struct list names,
		       int (*rotate)(struct rotation *rotation, const char *name))
{
	int result = 0;

	for (size_t i = 0; i < names.count; i++)
		keep_first_error(&result, rotate(rotation, names.item[i]));
	return result;
}

static int rotate_configs(struct rotation *rotation, enum config_kind kind,
			  int (*rotate)(struct rotation *rotation, const char *name))
{
	struct list names;
	int result = config_lock() ?: config_list(kind, &names) ?:
		     rotate_each(rotation, names, rotate);

	config_unlock();
	return result;
}

int key_rotate(const char *old_key, const char *new_key)
{
	struct rotation rotation = { .old_key = old_key, .new_key = new_key };
	int result;

	if (strings_equal(old_key, new_key))
		return log_error(EINVAL, "the new key needs another name than %s", old_key);
	result = key_load(new_key) ?: config_lock();
	if (result)
		return result;
	result = rotate_each(&rotation, list_exports(), extend_running_export);
	keep_first_error(&result, rotate_configs(&rotation, CONFIG_EXPORT, extend_saved_export));
	keep_first_error(&result, rotate_each(&rotation, list_sessions(CLIENT), switch_session));
	keep_first_error(&result, rotate_configs(&rotation, CONFIG_MAP, switch_saved_map));
	keep_first_error(&result, rotate_each(&rotation, list_mirrors(), switch_mirror));
	if (!result && !rotation.has_found_key)
		return log_error(ENOENT, "no export and no map of this host has key %s", old_key);
	return result;
}

static int check_no_client_has_key(const char *name)
{
	struct list sessions = list_sessions(SERVER), users = {};

	for (size_t i = 0; i < sessions.count; i++)
		if (strings_equal(read_attribute(get_session_dir(SERVER, sessions.item[i]), "key"),
				  name))
			list_add(&users, sessions.item[i]);
	if (!users.count)
		return 0;
	return log_error(EBUSY, "key %s is in use by %s; %s", name, join_strings(users, ", "),
			 "run trsctl key rotate there, or use --force");
}

static int deny_key(const char *export, const char *name, bool *has_found_key)
{
	struct list arguments = make_list(export), rules = export_list_rules(export);
	struct settings config = {};

	/* cmd_deny() reports an invalid file. */
	if (config_exists(CONFIG_EXPORT, export))
		config_read_quietly(CONFIG_EXPORT, export, &config);
	list_merge(&rules, settings_get_all(&config, OPT_ALLOW));
	list_merge(&arguments, filter_rules_by_key(rules, name));
	*has_found_key |= arguments.count > 1;
	return arguments.count > 1 ? cmd_deny(arguments, nullptr) : 0;
}

int key_retire(const char *name, bool is_forced)
{
	bool has_found_key = false;
	struct list exports;
	int result = (is_forced ? 0 : check_no_client_has_key(name)) ?: config_lock() ?:
		     config_list(CONFIG_EXPORT, &exports);

	if (result)
		return result;
	list_merge(&exports, list_exports());
	for (size_t i = 0; i < exports.count; i++)
		keep_first_error(&result, deny_key(exports.item[i], name, &has_found_key));
	result = result ?: runtime_write(RUNTIME_SERVER_SECRET, name, nullptr);
	if (result || (has_found_key && !config_exists(CONFIG_KEY, name)))
		return result;
	return key_remove(name);
}
