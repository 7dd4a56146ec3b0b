// SPDX-License-Identifier: GPL-2.0-or-later
/* The mirror command's actions, and the part of the stop command that concerns mirrors. */
#include <ctype.h>
#include <stdio.h>
#include <stdlib.h>

#include "commands/command.h"
#include "config/config.h"
#include "config/value.h"
#include "driver/sysfs.h"
#include "mirror/array.h"
#include "mirror/command.h"
#include "mirror/create.h"
#include "mirror/daemon.h"
#include "mirror/maintenance.h"
#include "mirror/mapping.h"
#include "mirror/metadata.h"
#include "mirror/service.h"
#include "mirror/start.h"
#include "util/log.h"
#include "util/process.h"

static int parse_legs(struct list texts, struct list *legs)
{
	int result = 0;

	for (size_t i = 0; i < texts.count && !result; i++) {
		result = option_parse(OPT_LEG, texts.item[i], "", legs);
		if (!result && legs->count <= i)
			return log_error(EINVAL, "the leg %s is specified twice", texts.item[i]);
	}
	return result;
}

static int check_same_definition(const struct mirror *mirror, struct list legs,
				 const struct settings *options)
{
	struct list known_legs = settings_get_all(&mirror->config, OPT_LEG);

	if (legs.count && (legs.count != known_legs.count || !list_contains_all(known_legs, legs)))
		return log_error(EEXIST, "mirror %s has the legs %s; %s", mirror->name,
				 join_strings(known_legs, " and "),
				 "see trsctl mirror replace, or stop it with --forget");
	for (int id = OPT_NONE + 1; id < NR_OPTIONS && array_is_running(mirror->name); id++) {
		const char *value = settings_get(options, id);
		const char *current = settings_get(&mirror->config, id) ?:
				      option_types[id].default_value ?: "no";

		if (is_option_in_set(MIRROR_OPTIONS, id) && value && !strings_equal(value, current))
			return log_error(EEXIST, "mirror %s runs without %s = %s; stop it first",
					 mirror->name, option_types[id].name, value);
	}
	return 0;
}

/* Whether the kernel could give a partition of the mirror @name the device of @other_name. */
static bool is_partition_name(const char *name, const char *other_name)
{
	const char *prefix = isdigit(name[strlen(name) - 1]) ? format_string("%sp", name) : name;
	const char *number = skip_prefix(other_name, prefix);

	return number && *number && !number[strspn(number, "0123456789")];
}

static int check_name_conflicts(const char *name, const struct settings *config)
{
	struct list names = list_mirrors();

	for (size_t i = 0; i < names.count; i++) {
		const char *other_name = names.item[i];
		struct mirror other;

		if ((is_partition_name(name, other_name) &&
		     settings_is_enabled(config, OPT_HOST_DISK)) ||
		    (is_partition_name(other_name, name) && !mirror_load(&other, other_name) &&
		     settings_is_enabled(&other.config, OPT_HOST_DISK)))
			return log_error(EEXIST, "mirrors %s and %s conflict: %s", name, other_name,
					 "one has the device name of a partition of the other");
	}
	return 0;
}

/* Completes the command line from the mirror's definition on this host, if it has one. */
static int define_mirror(struct mirror *mirror, const char *name, struct list leg_texts,
			 const struct settings *options)
{
	struct settings config = {};
	struct list legs = {};
	int result = parse_legs(leg_texts, &legs);

	settings_copy(&config, options, MIRROR_OPTIONS | OPTION(READMIT));
	if (!result && (mirror_exists(name) || !legs.count)) {
		result = mirror_load(mirror, name) ?: check_same_definition(mirror, legs, options);
		if (!result)
			settings_inherit(&config, &mirror->config,
					 MIRROR_OPTIONS | OPTION(LEG) | OPTION(UUID));
	} else {
		settings_replace(&config, OPT_LEG, legs);
	}
	result = result ?: config_check_legs(&config, "") ?: check_name_conflicts(name, &config);
	if (!result)
		mirror_init(mirror, name, config);
	return result;
}

static int find_source(struct mirror *mirror, const struct settings *options, struct leg **source)
{
	const char *text = settings_get(options, OPT_SOURCE);

	*source = nullptr;
	return text ? mirror_find_leg(mirror, text, source) : 0;
}

/* A mirror that must wait is stored too, so that the service starts it when it can. */
static int start_and_store(struct mirror *mirror, const struct settings *options,
			   const struct election_override *override)
{
	int result = mirror_write_note(mirror->name, nullptr, nullptr) ?:
		     mirror_start(mirror, override);

	if (result && mirror_is_stopped(mirror->name))
		return result;
	keep_first_error(&result, mirror_store(mirror, settings_is_enabled(options, OPT_SAVE)));
	mirror_unlock();
	start_service();
	if (!result)
		puts(get_array_device(mirror->name));
	return result;
}

static int run_create(const char *name, struct list legs, struct settings *options)
{
	struct create_request request = {
		.data_size = atoll(settings_get(options, OPT_SIZE) ?: "0"),
		.may_overwrite = settings_is_enabled(options, OPT_FORCE),
	};
	struct mirror mirror;
	struct leg *source;
	int result = define_mirror(&mirror, name, legs, options) ?:
		     find_source(&mirror, options, &source);

	if (result)
		return result;
	if (request.data_size && !source)
		return log_error(EINVAL, "--size requires --source");
	request.source = source;
	/* A mirror with a UUID has been started, so even blank legs must not replace it. */
	if (!settings_get(&mirror.config, OPT_UUID))
		result = mirror_create(&mirror, &request);
	if (!result)
		return start_and_store(&mirror, options, nullptr);
	mirror_unmap_legs(&mirror);
	return result;
}

static int run_start(const char *name, struct list legs, struct settings *options)
{
	struct election_override override = { .history_id = generate_label_id() };
	bool force = settings_is_enabled(options, OPT_FORCE);
	struct mirror mirror;
	struct leg *source;
	int result = define_mirror(&mirror, name, legs, options) ?:
		     find_source(&mirror, options, &source);

	if (result)
		return result;
	if (source && !force)
		return log_error(EINVAL, "--source requires --force");
	override.source_index = source ? source - mirror.legs : NO_LEG;
	return start_and_store(&mirror, options, force ? &override : nullptr);
}

static int stop_mirror(struct mirror *mirror, bool force)
{
	int result = mirror_stop(mirror);

	if (result != -EBUSY || force)
		keep_first_error(&result,
				 mirror_write_note(mirror->name, "stopped",
						   "trsctl has stopped it"));
	return result;
}

static int run_stop(const char *name, struct list, struct settings *options)
{
	bool force = settings_is_enabled(options, OPT_FORCE);
	struct mirror mirror;
	int result = mirror_load(&mirror, name);

	/* Before the lock, which a task that waits for a blocked mirror holds. */
	if (!result && force)
		mirror_abort(&mirror);
	result = result ?: mirror_lock(name, LOCK_WAIT_EXCLUSIVE) ?: mirror_load(&mirror, name) ?:
		 stop_mirror(&mirror, force);
	if (result == -EBUSY && force)
		log_notice("mirror %s fails all I/O, and stops when it is closed", name);
	if (result)
		return result;
	return settings_is_enabled(options, OPT_FORGET) ?
		       mirror_forget(&mirror) : config_delete_or_warn(CONFIG_MIRROR, name, false);
}

static int run_replace(const char *name, struct list texts, struct settings *options)
{
	struct list new_leg = {};
	struct mirror mirror;
	int result =
		option_parse(OPT_LEG, texts.item[1], "", &new_leg) ?: mirror_load(&mirror, name);

	if (result)
		return result;
	settings_copy(&mirror.config, options, OPTION(READMIT));
	return mirror_replace_leg(&mirror, texts.item[0], new_leg.item[0],
				  settings_is_enabled(options, OPT_FORCE));
}

static int run_grow(const char *name, struct list, struct settings *)
{
	struct mirror mirror;

	return mirror_load(&mirror, name) ?: mirror_grow(&mirror);
}

static int run_verify(const char *name, struct list, struct settings *)
{
	struct mirror mirror;

	return mirror_load(&mirror, name) ?: mirror_verify(&mirror);
}

constexpr uint64_t START_OPTIONS = MIRROR_OPTIONS | OPTION(SAVE) | OPTION(FORCE) | OPTION(SOURCE) |
				   OPTION(READMIT);

static const struct action {
	const char *name, *usage;
	int (*run)(const char *name, struct list arguments, struct settings *options);
	size_t min_arguments, max_arguments;	/* after NAME */
	uint64_t options;
	bool takes_own_lock;
} actions[] = {
	{ "create", "NAME LEG LEG [LEG]", run_create, 2, TRS_MIRROR_MAX_LEGS,
	  .options = START_OPTIONS | OPTION(SIZE) },
	{ "start", "NAME [LEG LEG [LEG]]", run_start, 0, TRS_MIRROR_MAX_LEGS,
	  .options = START_OPTIONS },
	{ "stop", "NAME", run_stop, 0, 0, OPTION(FORCE) | OPTION(FORGET), true },
	{ "replace", "NAME OLD-LEG NEW-LEG", run_replace, 2, 2,
	  .options = OPTION(FORCE) | OPTION(READMIT) },
	{ "grow", "NAME", .run = run_grow },
	{ "verify", "NAME", .run = run_verify },
};

static int run_action(const struct action *action, struct list arguments, struct settings *options)
{
	struct list rest = { arguments.item + 2, arguments.count - 2 };
	const char *name;

	if (arguments.count < 2 || rest.count < action->min_arguments ||
	    rest.count > action->max_arguments)
		return log_error(EINVAL, "usage: trsctl mirror %s %s, where a LEG is SERVER/EXPORT",
				 action->name, action->usage);
	for (const struct setting *setting = options->first; setting; setting = setting->next)
		if (!is_option_in_set(action->options, setting->id))
			return log_error(EINVAL, "mirror %s has no option --%s", action->name,
					 option_types[setting->id].name);
	name = arguments.item[1];
	if (!validate_mirror_name(name))
		return log_error(EINVAL, "invalid mirror name \"%.80s\": expected up to %d %s",
				 name, TRS_MIRROR_NAME_MAX, "letters, digits, \"_\" and \"-\"");
	return (action->takes_own_lock ? 0 : mirror_lock(name, LOCK_WAIT_EXCLUSIVE)) ?:
	       action->run(name, rest, options);
}

int cmd_mirror(struct list arguments, struct settings *options)
{
	if (strings_equal(arguments.item[0], "daemon"))
		return arguments.count > 1 || options->first ?
			       log_error(EINVAL, "usage: trsctl mirror daemon") :
			       run_mirror_daemon();
	for (size_t i = 0; i < ARRAY_SIZE(actions); i++)
		if (strings_equal(arguments.item[0], actions[i].name))
			return run_action(&actions[i], arguments, options);
	return log_error(EINVAL, "invalid action \"%.80s\": expected %s", arguments.item[0],
			 "create, start, stop, replace, grow, verify or daemon");
}

/* At shutdown, so that an unmount cannot wait indefinitely for a blocked mirror. */
int limit_mirror_timeouts(int seconds)
{
	struct list disks = list_disks();
	int result = 0;

	for (size_t i = 0; i < disks.count; i++) {
		const char *dir = get_leg_dir(disks.item[i]);
		int timeout = atoi(read_attribute(dir, "timeout"));

		if (*read_attribute(dir, "name") && (timeout < 0 || timeout > seconds))
			keep_first_error(&result, write_attribute(dir, "timeout",
								  format_string("%d", seconds)));
	}
	return result;
}

/* A mirror that is open stays running, as does a disk. */
static int stop_if_idle(const char *name)
{
	struct mirror mirror;
	int result = mirror_lock(name, LOCK_WAIT_EXCLUSIVE) ?: mirror_load(&mirror, name) ?:
		     stop_mirror(&mirror, false);

	return result == -EBUSY ? 0 : result;
}

int stop_idle_mirrors(void)
{
	struct list names = list_mirrors();
	struct child *children = nullptr;
	int result = 0;

	for (size_t i = 0; i < names.count; i++) {
		pid_t pid = fork_child(&children, format_string("stopping %s", names.item[i]));

		if (!pid)
			exit(-stop_if_idle(names.item[i]));
		keep_first_error(&result, pid < 0 ? pid : 0);
	}
	keep_first_error(&result, wait_for_children(&children, NO_DEADLINE));
	return result;
}
