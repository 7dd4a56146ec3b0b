// SPDX-License-Identifier: GPL-2.0-or-later
/* Compares a running session with its maps' configuration files, which together describe it. */
#include "commands/priority.h"
#include "commands/session.h"
#include "config/config.h"
#include "config/host.h"
#include "driver/sysfs.h"
#include "util/address.h"
#include "util/log.h"

struct session_config {
	struct list values[NR_OPTIONS];
	size_t map_count;
	bool discovers_paths;
};

/* Returns false if @session has no configured map, or one of its files is invalid. */
static bool read_session_config(const char *session, struct session_config *config)
{
	struct settings map_config;
	struct list names;

	config_list(CONFIG_MAP, &names);
	for (size_t i = 0; i < names.count; i++) {
		if (!strings_equal(get_map_session(names.item[i]), session))
			continue;
		if (config_read_quietly(CONFIG_MAP, names.item[i], &map_config))
			return false;
		for (const struct setting *line = map_config.first; line; line = line->next)
			list_merge(&config->values[line->id], line->values);
		config->discovers_paths |= !settings_get(&map_config, OPT_PATH);
		config->map_count++;
	}
	return config->map_count;
}

/* Returns the values of an option in all of the session's files. */
struct list session_list_saved_values(const char *session, enum option_id id)
{
	struct session_config config = {};

	read_session_config(session, &config);
	return config.values[id];
}

static int report_difference(const char *session, const char *name, const char *running,
			     const char *configured)
{
	return log_error(EEXIST, "session %s has %s = %s, but its saved configuration has %s",
			 session, name, *running ? running : "(none)",
			 *configured ? configured : "(none)");
}

static int compare_option(const char *session, enum option_id id, struct list values,
			  bool apply_defaults)
{
	const struct option_type *type = &option_types[id];
	const char *running = session_get_option(session, id);
	struct list expected = values.count ? values : make_list(type->default_value);

	/* An older module may lack the attribute. */
	if ((!*running && id != OPT_KEY) || list_contains_all(make_list(running), expected))
		return 0;
	if (apply_defaults && !values.count && is_option_in_set(TUNABLE_OPTIONS, id))
		return write_attribute(get_session_dir(CLIENT, session), type->attribute,
				       type->default_value);
	return report_difference(session, type->name, running, join_strings(expected, " and "));
}

static int compare_paths(const char *session, const struct session_config *config)
{
	struct list configured = config->values[OPT_PATH], running = session_list_paths(session);
	struct list missing = session_list_missing_paths(session, configured);
	int result = 0;

	for (size_t i = 0; i < missing.count; i++)
		result = log_error(EEXIST, "session %s is missing the saved path %s; %s", session,
				   strip_ip_prefixes(missing.item[i]), "see trsctl apply");
	for (size_t i = 0; i < running.count && !config->discovers_paths; i++)
		if (!list_contains(configured, running.item[i]) &&
		    !list_contains(configured, get_path_destination(running.item[i])))
			result = log_error(EEXIST,
					   "session %s has the path %s, which is not saved; %s",
					   session, strip_ip_prefixes(running.item[i]),
					   "see trsctl path remove");
	return result;
}

static int compare_host_id(const char *session)
{
	const char *running = read_attribute(get_session_dir(CLIENT, session), "host_id"),
		   *configured;
	int result = read_host_id(&configured);

	if (result || !configured || !*running || strings_equal(configured, running))
		return result;
	return report_difference(session, "host-id", running, configured);
}

/* Logs each difference. With @apply_defaults, instead resets the tunables that no file sets. */
int session_compare_config(const char *session, bool apply_defaults)
{
	struct session_config config = {};
	int result = 0;

	if (!read_session_config(session, &config))
		return 0;
	for (int id = OPT_NONE + 1; id < NR_OPTIONS; id++)
		if (option_types[id].attribute)
			keep_first_error(&result, compare_option(session, id, config.values[id],
								 apply_defaults));
	keep_first_error(&result, compare_paths(session, &config));
	keep_first_error(&result,
			 session_compare_priorities(session, config.values[OPT_PATH_PRIORITY],
						    apply_defaults));
	keep_first_error(&result, compare_host_id(session));
	return result;
}
