// SPDX-License-Identifier: GPL-2.0-or-later
/* The key command. Secrets are stored in files and passed to the driver in the process keyring. */
#include <keyutils.h>
#include <stdio.h>
#include <stdlib.h>
#include <sys/random.h>

#include "commands/command.h"
#include "commands/export.h"
#include "commands/key.h"
#include "commands/key_rotation.h"
#include "config/config.h"
#include "config/value.h"
#include "driver/sysfs.h"
#include "util/address.h"
#include "util/file.h"
#include "util/log.h"

constexpr size_t NEW_SECRET_BYTES = 32;

/* A key without a file may be in a keyring that the administrator populated with keyctl. */
int key_load(const char *name)
{
	const char *description = format_string("trs:%s", name), *hex;
	struct settings config;
	unsigned char *secret;
	size_t length;
	int result;

	if (!config_exists(CONFIG_KEY, name)) {
		if (request_key("logon", description, nullptr, 0) >= 0)
			return 0;
		return log_error(ENOKEY, "key %s does not exist; see trsctl key --help", name);
	}
	result = config_read(CONFIG_KEY, name, &config);
	if (result)
		return result;
	hex = settings_get(&config, OPT_SECRET);
	length = strlen(hex) / 2;
	secret = arena_alloc(length);
	for (size_t i = 0; i < length; i++)
		secret[i] = strtoul(format_string("%.2s", hex + 2 * i), nullptr, 16);
	if (add_key("logon", description, secret, length, KEY_SPEC_PROCESS_KEYRING) < 0)
		return log_error(errno, "cannot add key %s to the process keyring: %m", name);
	return 0;
}

int key_load_for_rule(const char *rule)
{
	const char *name = get_rule_key(rule);

	return name ? key_load(name) : 0;
}

struct list filter_rules_by_key(struct list rules, const char *name)
{
	struct list matches = {};

	for (size_t i = 0; i < rules.count; i++)
		if (strings_equal(get_rule_key(rules.item[i]), name))
			list_add(&matches, rules.item[i]);
	return matches;
}

/* Call after the driver has accepted the secret, which cannot be read back from it. */
int key_record_secret(enum runtime_kind kind, const char *owner, const char *name)
{
	struct settings config = {};
	int result = config_exists(CONFIG_KEY, name) ? config_read(CONFIG_KEY, name, &config) : 0;

	return result ?: runtime_write(kind, owner, settings_get(&config, OPT_SECRET));
}

/* Fails if the key's file no longer has the secret that key_record_secret() recorded. */
int key_check_secret(enum runtime_kind kind, const char *owner, const char *name)
{
	const char *running = runtime_read(kind, owner);
	struct settings config;
	int result;

	if (!running)
		return 0;
	result = config_read(CONFIG_KEY, name, &config);
	if (result || strings_equal(running, settings_get(&config, OPT_SECRET)))
		return result;
	return log_error(EEXIST,
			 "the secret in %s differs from the one that %s uses; restore it, or %s",
			 config_get_path(CONFIG_KEY, name),
			 kind == RUNTIME_SERVER_SECRET ?
			 "the server" : format_string("session %s", owner),
			 kind == RUNTIME_SERVER_SECRET ?
			 format_string("unexport every export with key:%s and run trsctl apply",
				       name) :
			 "unmap the session's disks and run trsctl apply");
}

static int save_secret(const char *name, const char *text)
{
	struct list secret = {};
	struct settings config;
	const char *current;
	int result = option_parse(OPT_SECRET, text, "", &secret) ?: config_lock() ?:
		     config_read_or_init(CONFIG_KEY, name, &config);

	if (result)
		return result;
	current = settings_get(&config, OPT_SECRET);
	if (current && !strings_equal(current, secret.item[0]))
		return log_error(EEXIST, "key %s already exists with a different secret; %s", name,
				 "use another name, and trsctl key rotate");
	settings_replace(&config, OPT_SECRET, secret);
	return config_write(CONFIG_KEY, name, &config);
}

static int key_generate(const char *name)
{
	unsigned char secret[NEW_SECRET_BYTES];
	const char *hex = "";

	if (getentropy(secret, sizeof(secret)))
		return log_error(errno, "cannot get random bytes: %m");
	for (size_t i = 0; i < sizeof(secret); i++)
		hex = format_string("%s%02x", hex, secret[i]);
	return save_secret(name, hex);
}

static int key_import(const char *name)
{
	char line[256];

	return save_secret(name, trim_whitespace(fgets(line, sizeof(line), stdin) ?: ""));
}

static int key_show(const char *name)
{
	struct settings config;
	int result = config_read(CONFIG_KEY, name, &config);

	if (!result)
		puts(settings_get(&config, OPT_SECRET));
	return result;
}

static int check_key_unreferenced(enum config_kind kind, enum option_id id, const char *name)
{
	struct settings config;
	struct list names, values;
	int result = config_list(kind, &names);

	for (size_t i = 0; i < names.count && !result; i++) {
		result = config_read(kind, names.item[i], &config);
		values = filter_rules_by_key(settings_get_all(&config, OPT_ALLOW), name);
		if (strings_equal(settings_get(&config, OPT_KEY), name))
			list_add(&values, name);
		if (!result && values.count)
			return log_error(EBUSY, "%s refers to the key (%s = %s)",
					 config_get_path(kind, names.item[i]),
					 option_types[id].name, values.item[0]);
	}
	return result;
}

/* The driver has its own copy, so deleting a key that is in use would not revoke any access. */
int key_remove(const char *name)
{
	struct list exports = list_exports(), sessions = list_sessions(CLIENT);

	for (size_t i = 0; i < exports.count; i++) {
		struct list rules = filter_rules_by_key(export_list_rules(exports.item[i]), name);

		if (rules.count)
			return log_error(EBUSY, "key %s is in use; first run trsctl deny %s %s",
					 name, exports.item[i], join_strings(rules, " "));
	}
	for (size_t i = 0; i < sessions.count; i++)
		if (strings_equal(read_attribute(get_session_dir(CLIENT, sessions.item[i]), "key"),
				  name))
			return log_error(EBUSY, "key %s is in use by session %s", name,
					 sessions.item[i]);
	return config_lock() ?: check_key_unreferenced(CONFIG_EXPORT, OPT_ALLOW, name) ?:
	       check_key_unreferenced(CONFIG_MAP, OPT_KEY, name) ?:
	       check_key_unreferenced(CONFIG_MIRROR, OPT_KEY, name) ?:
	       remove_file(config_get_path(CONFIG_KEY, name));
}

static int key_list(void)
{
	struct list names;
	int result = config_list(CONFIG_KEY, &names);

	for (size_t i = 0; i < names.count; i++)
		puts(sanitize_string(names.item[i]));
	return result;
}

int cmd_key(struct list arguments, struct settings *options)
{
	static const struct {
		const char *name;
		int (*run)(const char *name);
	} actions[] = {
		{ "new", key_generate },
		{ "import", key_import },
		{ "show", key_show },
		{ "remove", key_remove },
	};
	const char *action = arguments.item[0];

	for (size_t i = 1; i < arguments.count; i++)
		if (validate_name(validate_key_name, "key", arguments.item[i]))
			return -EINVAL;
	if (arguments.count == 1 && strings_equal(action, "list"))
		return key_list();
	if (arguments.count == 3 && strings_equal(action, "rotate"))
		return key_rotate(arguments.item[1], arguments.item[2]);
	if (arguments.count == 2 && strings_equal(action, "retire"))
		return key_retire(arguments.item[1], settings_is_enabled(options, OPT_FORCE));
	for (size_t i = 0; arguments.count == 2 && i < ARRAY_SIZE(actions); i++)
		if (strings_equal(action, actions[i].name))
			return actions[i].run(arguments.item[1]);
	return log_error(EINVAL, "usage: trsctl key new|import|show|remove|retire NAME, %s",
			 "trsctl key rotate OLD NEW, or trsctl key list");
}
