// SPDX-License-Identifier: GPL-2.0-or-later
/* The priorities of a session's paths. An entry has the form SELECTOR=N. */
#include "commands/priority.h"
#include "commands/session.h"
#include "driver/sysfs.h"
#include "util/address.h"
#include "util/log.h"

/* A whole path overrides an address, which overrides a transport. */
static int get_precedence(const char *selector)
{
	return get_path_source(selector) ? 2 : strchr(selector, ':') ? 1 : 0;
}

/* Returns NULL if no entry selects @path. Of equal entries, the last applies. */
static const char *find_priority(struct list entries, const char *path)
{
	const char *priority = nullptr;
	int highest = 0;

	for (size_t i = 0; i < entries.count; i++) {
		const char *selector = get_priority_selector(entries.item[i]);

		if (selector_matches(selector, path) && get_precedence(selector) >= highest) {
			highest = get_precedence(selector);
			priority = strchr(entries.item[i], '=') + 1;
		}
	}
	return priority;
}

static const char *get_expected_priority(struct list entries, const char *path)
{
	const char *default_priority = is_tcp_path(path) ? STRINGIFY(TRS_DEFAULT_TCP_PRIORITY) :
							   STRINGIFY(TRS_DEFAULT_RDMA_PRIORITY);

	return find_priority(entries, path) ?: default_priority;
}

/* Returns "" if the loaded module has no priorities. */
static const char *read_priority(const char *session, const char *directory)
{
	return read_attribute(get_path_dir(CLIENT, session, directory), "priority");
}

int path_set_priority(const char *session, const char *directory, const char *priority)
{
	const char *current = read_priority(session, directory);

	if (!*current)
		return log_error(EOPNOTSUPP, "path %s has no \"priority\" attribute; %s",
				 strip_ip_prefixes(directory), "see trsctl doctor");
	if (strings_equal(current, priority))
		return 0;
	return write_attribute(get_path_dir(CLIENT, session, directory), "priority", priority);
}

/* Changes only the paths that an entry selects. */
int session_set_priorities(const char *session, struct list entries)
{
	struct list directories = list_paths(CLIENT, session);
	int result = 0;

	for (size_t i = 0; i < directories.count; i++) {
		const char *directory = directories.item[i];
		const char *priority = find_priority(entries, get_canonical_path(directory));

		if (priority)
			keep_first_error(&result, path_set_priority(session, directory, priority));
	}
	return result;
}

/* Logs each path whose priority differs from @entries, or with @should_apply corrects it. */
int session_compare_priorities(const char *session, struct list entries, bool should_apply)
{
	struct list directories = list_paths(CLIENT, session);
	int result = 0;

	for (size_t i = 0; i < directories.count; i++) {
		const char *directory = directories.item[i];
		const char *running = read_priority(session, directory);
		const char *expected = get_expected_priority(entries,
							     get_canonical_path(directory));

		if (!*running || strings_equal(running, expected))
			continue;
		if (should_apply)
			keep_first_error(&result, path_set_priority(session, directory, expected));
		else
			result = log_error(EEXIST, "%s: path %s has priority %s, but %s %s",
					   session, strip_ip_prefixes(directory), running,
					   "its saved configuration has", expected);
	}
	return result;
}

/* Deletes the entry for exactly @path. An entry for its address or transport remains. */
void config_remove_priority(struct settings *config, const char *path)
{
	struct list entries = settings_get_all(config, OPT_PATH_PRIORITY), retained = {};

	for (size_t i = 0; i < entries.count; i++)
		if (!strings_equal(get_priority_selector(entries.item[i]), path))
			list_add(&retained, entries.item[i]);
	settings_replace(config, OPT_PATH_PRIORITY, retained);
}

static bool has_priority(const struct settings *config, const char *path, const char *priority)
{
	return strings_equal(get_expected_priority(settings_get_all(config, OPT_PATH_PRIORITY),
						   path), priority);
}

struct priority_update {
	const char *session;
	struct list directories;
};

static void update_priorities(struct settings *config, const void *context)
{
	const struct priority_update *update = context;

	for (size_t i = 0; i < update->directories.count; i++) {
		const char *priority = read_priority(update->session, update->directories.item[i]);
		const char *path = get_canonical_path(update->directories.item[i]);

		if (!*priority || has_priority(config, path, priority))
			continue;
		config_remove_priority(config, path);
		if (!has_priority(config, path, priority))
			settings_append(config, OPT_PATH_PRIORITY,
					make_list(format_string("%s=%s", path, priority)));
	}
}

/* Saves the running priorities of the paths in @directories. */
int session_save_priorities(const char *session, struct list directories)
{
	struct priority_update update = { session, directories };

	return session_update_configs(session, update_priorities, &update);
}
