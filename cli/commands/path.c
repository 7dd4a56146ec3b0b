// SPDX-License-Identifier: GPL-2.0-or-later
/* The path command: adds, removes, disconnects, reconnects and prioritizes a session's paths. */
#include "commands/command.h"
#include "commands/priority.h"
#include "commands/session.h"
#include "driver/discover.h"
#include "driver/sysfs.h"
#include "util/address.h"
#include "util/log.h"

struct list session_list_paths(const char *session)
{
	struct list paths = list_paths(CLIENT, session);

	for (size_t i = 0; i < paths.count; i++)
		paths.item[i] = get_canonical_path(paths.item[i]);
	return paths;
}

bool path_is_connected(const char *session, const char *directory)
{
	return strings_equal(read_attribute(get_path_dir(CLIENT, session, directory), "state"),
			     "connected");
}

static bool has_matching_path(const char *pattern, struct list paths)
{
	for (size_t i = 0; i < paths.count; i++)
		if (path_matches(pattern, paths.item[i]))
			return true;
	return false;
}

struct list session_list_missing_paths(const char *session, struct list requested)
{
	struct list current = session_list_paths(session), missing = {};

	for (size_t i = 0; i < requested.count; i++)
		if (!has_matching_path(requested.item[i], current))
			list_add(&missing, requested.item[i]);
	return missing;
}

int session_discover_paths(const char *session, const char *servers, const struct settings *options,
			   struct list *paths)
{
	struct discovery request = { servers, session_get_transport(session, options),
				     get_server_ports(session, options),
				     session_list_paths(session) };

	return discover_paths(&request, paths);
}

int session_add_paths(const char *session, struct list requested)
{
	struct list missing = session_list_missing_paths(session, requested);
	int result = 0;

	for (size_t i = 0; i < missing.count; i++) {
		const char *path = missing.item[i], *message;
		int error = try_write_attribute(get_session_dir(CLIENT, session), "add_path", path,
						&message);

		/* Another process may have added the path concurrently. */
		if (error &&
		    (error != -EEXIST || !has_matching_path(path, session_list_paths(session))))
			keep_first_error(&result, log_error(-error, "%s", message));
	}
	return result;
}

struct path_change {
	struct list current, removed;
};

/* Keeps configured paths that the session currently lacks, such as those of a late adapter. */
static void update_paths(struct settings *config, const void *context)
{
	struct list old_paths = settings_get_all(config, OPT_PATH), new_paths = {};
	const struct path_change *change = context;

	for (size_t i = 0; i < change->removed.count; i++)
		config_remove_priority(config, change->removed.item[i]);
	/* A map with a server and no paths runs path discovery at each activation. */
	if (!old_paths.count)
		return;
	for (size_t i = 0; i < old_paths.count; i++)
		if (!has_matching_path(old_paths.item[i], change->current) &&
		    !has_matching_path(old_paths.item[i], change->removed))
			list_add(&new_paths, old_paths.item[i]);
	list_merge(&new_paths, change->current);
	/* A map with no path could never be activated. */
	if (new_paths.count)
		settings_replace(config, OPT_PATH, new_paths);
}

static int save_paths(const char *session, struct list removed)
{
	struct path_change change = { session_list_paths(session), removed };

	return session_update_configs(session, update_paths, &change);
}

int session_save_paths(const char *session)
{
	return save_paths(session, (struct list){});
}

/* Returns the directory names of the paths that @selector selects. */
static struct list find_path_directories(const char *session, const char *selector)
{
	struct list directories = list_paths(CLIENT, session), matches = {};

	for (size_t i = 0; i < directories.count; i++)
		if (selector_matches(selector, get_canonical_path(directories.item[i])))
			list_add(&matches, directories.item[i]);
	return matches;
}

static int set_priorities(const char *session, struct list directories, const char *priority)
{
	int result = 0;

	for (size_t i = 0; i < directories.count; i++)
		keep_first_error(&result,
				 path_set_priority(session, directories.item[i], priority));
	keep_first_error(&result, session_save_priorities(session, directories));
	return result;
}

/* Adds to @standby the TCP paths that discovery finds beside RDMA paths. */
static int resolve_argument(const char *session, const char *text, const struct settings *options,
			    struct list *required, struct list *standby)
{
	const char *path = normalize_path(text);
	struct list found = {};
	int result;

	/* Run discovery for a bare address, or any existing path to it would match. */
	if (path ? get_path_source(path) : strpbrk(strip_address_type(text), "@:"))
		return option_parse(OPT_PATH, text, "", required);
	result = session_discover_paths(session, path ?: text, options, &found);
	if (filter_paths(found, "rdma").count) {
		list_merge(standby, filter_paths(found, "tcp"));
		found = filter_paths(found, "rdma");
	}
	list_merge(required, found);
	return result;
}

static int add_paths(const char *session, struct list path_arguments,
		     const struct settings *options)
{
	struct list required = {}, standby = {}, directories = {};
	const char *priority = settings_get(options, OPT_PRIORITY);
	int result = 0;

	for (size_t i = 0; i < path_arguments.count && !result; i++)
		result = resolve_argument(session, path_arguments.item[i], options, &required,
					  &standby);
	if (result)
		return result;
	result = session_add_paths(session, required);
	if (session_add_paths(session, standby))
		log_notice("continuing without those TCP paths");
	keep_first_error(&result, session_save_paths(session));
	keep_first_error(&result,
			 session_set_priorities(session,
						session_list_saved_values(session,
									  OPT_PATH_PRIORITY)));
	if (!priority)
		return result;
	list_merge(&required, standby);
	for (size_t i = 0; i < required.count; i++)
		list_merge(&directories, find_path_directories(session, required.item[i]));
	keep_first_error(&result, set_priorities(session, directories, priority));
	return result;
}

/* Adds to @selected the sysfs directory names of the paths that match @text. */
static int select_paths(const char *session, const char *text, struct list *selected)
{
	const char *selector = normalize_selector(text);
	struct list requested = {}, matches;

	if (!selector || normalize_path(text)) {
		int result = option_parse(OPT_PATH, text, "", &requested);

		if (result)
			return result;
		if (requested.count > 1)
			return log_error(EINVAL, "\"%s\" has %zu paths; expected one per argument",
					 text, requested.count);
		selector = requested.item[0];
	}
	matches = find_path_directories(session, selector);
	list_merge(selected, matches);
	return matches.count ? 0 : log_error(ENOENT, "%s has no path %s", session, text);
}

/* Fails only if @selected contains all connected paths other than @denied, and there is one. */
static int check_usable_path_remains(const char *session, struct list selected, struct list denied,
				     const char *name)
{
	struct list directories = list_paths(CLIENT, session);
	bool has_connected_path = false;

	for (size_t i = 0; i < directories.count; i++) {
		if (list_contains(denied, directories.item[i]) ||
		    !path_is_connected(session, directories.item[i]))
			continue;
		if (!list_contains(selected, directories.item[i]))
			return 0;
		has_connected_path = true;
	}
	return has_connected_path ?
		       log_error(EBUSY,
				 "%s would have no connected path; --force proceeds and blocks its I/O",
				 name) : 0;
}

static int check_connected_path_remains(const char *session, struct list selected)
{
	int result = check_usable_path_remains(session, selected, (struct list){}, session);
	struct list disks = list_disks();

	for (size_t i = 0; i < disks.count && !result; i++) {
		const char *dir = get_disk_dir(disks.item[i]);
		struct list denied = split_string(read_attribute(dir, "denied_paths"), "\n");

		if (denied.count && strings_equal(read_attribute(dir, "session"), session))
			result = check_usable_path_remains(session, selected, denied,
							   disks.item[i]);
	}
	return result;
}

static int change_paths(const char *session, const char *action, struct list selected, bool force)
{
	bool removing = strings_equal(action, "remove");
	struct list changed = {};
	int result = 0;

	if (!force && !strings_equal(action, "reconnect"))
		result = check_connected_path_remains(session, selected);
	if (result)
		return result;
	for (size_t i = 0; i < selected.count; i++) {
		int error = write_attribute(get_path_dir(CLIENT, session, selected.item[i]),
					    removing ? "remove_path" : action, "1");

		if (!error)
			list_add(&changed, get_canonical_path(selected.item[i]));
		keep_first_error(&result, error);
	}
	if (removing)
		keep_first_error(&result, save_paths(session, changed));
	return result;
}

static int validate_action(const char *action, const struct settings *options)
{
	bool is_add = strings_equal(action, "add"), is_set = strings_equal(action, "set");

	if (!list_contains(split_string("add remove disconnect reconnect set", " "), action))
		return log_error(EINVAL, "invalid action \"%s\": expected %s", action,
				 "add, remove, disconnect, reconnect or set");
	if (is_set && !settings_get(options, OPT_PRIORITY))
		return log_error(EINVAL, "path set requires --priority");
	if (!is_add && !is_set && settings_get(options, OPT_PRIORITY))
		return log_error(EINVAL, "path %s has no option --priority", action);
	if (!is_add && settings_get(options, OPT_TRANSPORT))
		return log_error(EINVAL, "path %s has no option --transport", action);
	return 0;
}

int cmd_path(struct list arguments, struct settings *options)
{
	struct list path_arguments = { arguments.item + 2, arguments.count - 2 }, selected = {};
	const char *action = arguments.item[0], *session = nullptr;
	int result = validate_action(action, options) ?:
		     session_select(arguments.item[1], &session);

	if (!result && strings_equal(action, "add"))
		return add_paths(session, path_arguments, options);
	for (size_t i = 0; i < path_arguments.count && !result; i++)
		result = select_paths(session, path_arguments.item[i], &selected);
	if (result)
		return result;
	if (strings_equal(action, "set"))
		return set_priorities(session, selected, settings_get(options, OPT_PRIORITY));
	return change_paths(session, action, selected, settings_is_enabled(options, OPT_FORCE));
}
