// SPDX-License-Identifier: GPL-2.0-or-later
/* The allow and deny commands: an export's access rules. */
#include "commands/command.h"
#include "commands/export.h"
#include "commands/key.h"
#include "config/config.h"
#include "config/value.h"
#include "driver/sysfs.h"
#include "util/address.h"
#include "util/file.h"
#include "util/log.h"

struct list export_list_rules(const char *name)
{
	struct list rules = split_string(read_attribute(get_export_dir(name), "allow"), "\n");

	for (size_t i = 0; i < rules.count; i++)
		rules.item[i] = normalize_rule(rules.item[i]) ?: rules.item[i];
	return rules;
}

int record_rule_secret(const char *rule)
{
	const char *key = get_rule_key(rule);

	return key ? key_record_secret(RUNTIME_SERVER_SECRET, key, key) : 0;
}

static int add_rule(const char *name, const char *rule, bool is_present)
{
	const char *key = get_rule_key(rule);

	if (is_present &&
	    !(key && (config_exists(CONFIG_KEY, key) || runtime_read(RUNTIME_SERVER_SECRET, key))))
		return 0;
	/* With no recorded secret, adding the rule again makes the driver compare the secrets. */
	return (is_present ? key_check_secret(RUNTIME_SERVER_SECRET, key, key) : 0) ?:
	       key_load_for_rule(rule) ?: write_attribute(get_export_dir(name), "allow", rule) ?:
	       record_rule_secret(rule);
}

/* Adds before it removes, so that a client that matches old and new rules keeps its access. */
int export_set_rules(const char *name, struct list rules, bool remove_others)
{
	struct list current = export_list_rules(name);
	int result = 0;

	for (size_t i = 0; i < rules.count; i++)
		keep_first_error(&result, add_rule(name, rules.item[i],
						   list_contains(current, rules.item[i])));
	for (size_t i = 0; remove_others && i < current.count; i++)
		if (!list_contains(rules, current.item[i]))
			keep_first_error(&result, write_attribute(get_export_dir(name), "deny",
								  current.item[i]));
	return result;
}

/* An export may be running, have a configuration file, or both. */
struct rule_change {
	const char *name;
	struct list rules;
	bool is_running, has_config;
	struct settings config;
};

static int begin_rule_change(struct list arguments, struct rule_change *change)
{
	const char *name = arguments.item[0];
	int result = validate_name(validate_export_name, "export", name);

	*change = (struct rule_change){ .name = name };
	for (size_t i = 1; i < arguments.count && !result; i++)
		result = option_parse(OPT_ALLOW, arguments.item[i], "", &change->rules);
	result = result ?: config_lock();
	if (result)
		return result;
	change->is_running = file_exists(get_export_dir(name));
	change->has_config = config_exists(CONFIG_EXPORT, name);
	if (!change->is_running && !change->has_config)
		return log_error(ENOENT, "export %s does not exist", name);
	return change->has_config ? config_read(CONFIG_EXPORT, name, &change->config) : 0;
}

static int save_rules(struct rule_change *change, struct list rules)
{
	if (!change->has_config)
		return 0;
	settings_replace(&change->config, OPT_ALLOW, rules);
	return config_write(CONFIG_EXPORT, change->name, &change->config);
}

int cmd_allow(struct list arguments, struct settings *)
{
	struct rule_change change;
	struct list rules;
	int result = begin_rule_change(arguments, &change);

	for (size_t i = 0; i < change.rules.count && !result; i++) {
		const char *rule = change.rules.item[i];

		rules = settings_get_all(&change.config, OPT_ALLOW);
		list_add_unique(&rules, rule);
		result = change.is_running ? export_set_rules(change.name, make_list(rule), false) :
					     key_load_for_rule(rule);
		result = result ?: save_rules(&change, rules);
	}
	return result;
}

int cmd_deny(struct list arguments, struct settings *)
{
	struct list current, config_rules, remaining = {};
	struct rule_change change;
	int result = begin_rule_change(arguments, &change);

	if (result)
		return result;
	current = export_list_rules(change.name);
	config_rules = settings_get_all(&change.config, OPT_ALLOW);
	for (size_t i = 0; i < change.rules.count; i++) {
		const char *rule = change.rules.item[i];

		if (!list_contains(current, rule) && !list_contains(config_rules, rule))
			return log_error(ENOENT, "%s has no rule %s; its rules are: %s",
					 change.name, rule,
					 join_strings(change.is_running ? current : config_rules,
						      " "));
	}
	for (size_t i = 0; i < config_rules.count; i++)
		if (!list_contains(change.rules, config_rules.item[i]))
			list_add(&remaining, config_rules.item[i]);
	/* Remove the rules from the driver even if save_rules() fails. */
	result = save_rules(&change, remaining);
	for (size_t i = 0; i < change.rules.count; i++)
		if (list_contains(current, change.rules.item[i]))
			keep_first_error(&result, write_attribute(get_export_dir(change.name),
								  "deny", change.rules.item[i]));
	return result;
}
