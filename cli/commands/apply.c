// SPDX-License-Identifier: GPL-2.0-or-later
/*
 * The apply command: activates the configuration files. Each session has its own process, so that
 * an unreachable server delays no other session. Each attempt rereads its file.
 */
#include <stdio.h>
#include <stdlib.h>
#include <unistd.h>

#include "commands/command.h"
#include "commands/export.h"
#include "commands/listen.h"
#include "commands/map.h"
#include "commands/session.h"
#include "config/config.h"
#include "driver/backing.h"
#include "driver/soft_roce.h"
#include "driver/sysfs.h"
#include "util/file.h"
#include "util/log.h"
#include "util/process.h"

constexpr int RETRY_SECONDS = 2;

static int apply_config(enum config_kind kind, const char *name)
{
	if (kind == CONFIG_SOFT_ROCE)
		return soft_roce_apply(name);
	return kind == CONFIG_EXPORT ? export_apply(name) : map_apply(name);
}

/*
 * A retry cannot fix a configuration error, and a failed disk needs a remap. A map is not retried
 * while another host writes to the export, since this host would become the writer as soon as the
 * other rebooted, nor after this host has been revoked.
 */
static bool is_permanent_error(enum config_kind kind, int result)
{
	if (result == -EINVAL || result == -EEXIST || result == -EDISKFAILED)
		return true;
	return kind == CONFIG_MAP && (result == -EBUSY || result == -ENOTUNIQ || result == -EPERM);
}

/*
 * Leaves in @names the entries to retry, and returns the first transient error. Stores the first
 * permanent error in *@permanent_error.
 */
static int apply_pending(enum config_kind kind, struct list *names, int *permanent_error)
{
	size_t pending_count = 0;
	int transient_error = 0, result = 0;

	backing_clear_cache();
	for (size_t i = 0; i < names->count; i++) {
		const char *name = names->item[i];
		void *mark = arena_alloc(1);

		/* If the server was unreachable for one map, skip the session's other maps. */
		if (!config_exists(kind, name))
			result = 0;
		else if (kind != CONFIG_MAP || !is_unreachable(result) ||
			 file_exists(get_session_dir(CLIENT, get_map_session(name))))
			result = apply_config(kind, name);
		if (result && result != -EINVAL)
			log_notice("%s is not fully applied", config_get_path(kind, name));
		arena_release(mark);
		if (is_permanent_error(kind, result)) {
			keep_first_error(permanent_error, result);
		} else if (result) {
			keep_first_error(&transient_error, result);
			names->item[pending_count++] = name;
		}
	}
	names->count = pending_count;
	return transient_error;
}

static int apply_group(enum config_kind kind, struct list names, bool wait)
{
	const char *session = get_map_session(names.item[0]);
	int permanent_error = 0, transient_error;

	while ((transient_error = apply_pending(kind, &names, &permanent_error)) && wait)
		sleep(RETRY_SECONDS);
	if (!permanent_error && !transient_error && kind == CONFIG_MAP &&
	    file_exists(get_session_dir(CLIENT, session)))
		return session_compare_config(session, true);
	return permanent_error ?: transient_error;
}

static int spawn_group(struct child **children, enum config_kind kind, struct list names, bool wait)
{
	pid_t pid;

	if (!names.count)
		return 0;
	pid = fork_child(children,
			 format_string("applying %s", config_get_path(kind, names.item[0])));
	if (!pid)
		exit(-apply_group(kind, names, wait));
	return pid < 0 ? pid : 0;
}

/* config_list() sorts the names, so the maps of one session are adjacent. */
static int spawn_groups(struct child **children, enum config_kind kind, bool wait)
{
	struct list names, group = {};
	int result = config_list(kind, &names);

	for (size_t i = 0; i < names.count; i++) {
		if (kind == CONFIG_MAP && i &&
		    !strings_equal(get_map_session(names.item[i]),
				   get_map_session(names.item[i - 1]))) {
			keep_first_error(&result, spawn_group(children, kind, group, wait));
			group = (struct list){};
		}
		list_add(&group, names.item[i]);
	}
	keep_first_error(&result, spawn_group(children, kind, group, wait));
	return result;
}

static int validate_configs(enum config_kind kind)
{
	struct settings config;
	struct list names;
	int result = config_list(kind, &names);

	for (size_t i = 0; i < names.count; i++)
		keep_first_error(&result, config_read(kind, names.item[i], &config));
	return result;
}

int cmd_apply(struct list arguments, struct settings *options)
{
	const char *filter = arguments.count ? arguments.item[0] : nullptr;
	bool check_only = settings_is_enabled(options, OPT_CHECK),
	     wait = settings_is_enabled(options, OPT_WAIT);
	struct child *children = nullptr;
	int result = 0;

	if (filter && !strings_equal(filter, "exports") && !strings_equal(filter, "maps"))
		return log_error(EINVAL, "invalid argument \"%s\": expected exports or maps",
				 filter);
	if (wait)
		log_suppress_duplicates();
	if (!strings_equal(filter, "maps"))
		result = check_only ? listen_validate_config() : listen_apply_config();
	for (enum config_kind kind = CONFIG_SOFT_ROCE; kind <= CONFIG_MAP; kind++) {
		if ((kind == CONFIG_EXPORT && strings_equal(filter, "maps")) ||
		    (kind == CONFIG_MAP && strings_equal(filter, "exports")))
			continue;
		keep_first_error(&result, check_only ? validate_configs(kind) :
						       spawn_groups(&children, kind, wait));
		/* Without --wait there is no retry, so create ports before exports and maps. */
		if (!wait)
			keep_first_error(&result, wait_for_children(&children, NO_DEADLINE));
	}
	if (check_only)
		keep_first_error(&result, validate_configs(CONFIG_MIRROR));
	keep_first_error(&result, check_only ? validate_configs(CONFIG_KEY) :
					       wait_for_children(&children, NO_DEADLINE));
	return result;
}
