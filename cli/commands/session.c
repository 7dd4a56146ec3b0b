// SPDX-License-Identifier: GPL-2.0-or-later
/* A client's sessions and their settings. */
#include <stdio.h>

#include "commands/command.h"
#include "commands/session.h"
#include "config/config.h"
#include "config/host.h"
#include "config/value.h"
#include "driver/sysfs.h"
#include "util/file.h"
#include "util/log.h"

const char *session_get_option(const char *session, enum option_id id)
{
	const char *value = read_attribute(get_session_dir(CLIENT, session),
					   option_types[id].attribute);

	if (*value && !option_types[id].argument)
		return option_normalize(id, value) ?: value;
	/* In mpath_policy, the name is followed by its abbreviation and number. */
	return format_string("%.*s", (int)strcspn(value, " "), value);
}

/* The ports in @options, or else those of @session, or else the defaults. @session may be NULL. */
struct server_ports get_server_ports(const char *session, const struct settings *options)
{
	struct settings ports = {};

	for (enum option_id id = OPT_PORT; id <= OPT_TCP_PORT; id++) {
		const char *running = session ? session_get_option(session, id) : "";

		settings_set(&ports, id,
			     settings_get(options, id) ?:
			     *running ? running : option_types[id].default_value);
	}
	return (struct server_ports){ settings_get(&ports, OPT_PORT),
				      settings_get(&ports, OPT_TCP_PORT) };
}

/* Returns the transport whose paths @session may gain: "rdma", "tcp" or "any". */
const char *session_get_transport(const char *session, const struct settings *options)
{
	const char *suffix = get_session_suffix(session);

	if (settings_is_enabled(options, OPT_TLS) ||
	    strings_equal(session_get_option(session, OPT_TLS), "yes"))
		return "tcp";
	return settings_get(options, OPT_TRANSPORT) ?:
	       normalize_transport(*suffix ? suffix + 1 : "") ?: "any";
}

/* Old modules stay loaded after an upgrade, and must not make a newer saved map fail. */
static int set_tunable(const char *session, enum option_id id, const char *value)
{
	const char *dir = get_session_dir(CLIENT, session), *attribute = option_types[id].attribute;

	if (has_attribute(dir, attribute) || !file_exists(dir))
		return write_attribute(dir, attribute, value);
	log_notice("warning: %s = %s is not applied: the loaded trs_client has no \"%s\" attribute",
		   option_types[id].name, value, attribute);
	return 0;
}

int session_set_tunables(const char *session, const struct settings *requested)
{
	int result = 0;

	for (int id = OPT_NONE + 1; id < NR_OPTIONS && !result; id++) {
		const char *value = settings_get(requested, id);

		if (is_option_in_set(TUNABLE_OPTIONS, id) && value &&
		    !strings_equal(value, session_get_option(session, id)))
			result = set_tunable(session, id, value);
	}
	return result;
}

/* Each map's file describes the whole session, so @update is applied to all files of @session. */
int session_update_configs(const char *session,
			   void (*update)(struct settings *config, const void *context),
			   const void *context)
{
	struct list names = {};
	int result = config_lock() ?: config_list(CONFIG_MAP, &names);

	for (size_t i = 0; i < names.count; i++) {
		void *mark = arena_alloc(1);
		struct settings config;

		if (strings_equal(get_map_session(names.item[i]), session)) {
			int error = config_read(CONFIG_MAP, names.item[i], &config);

			if (!error)
				update(&config, context);
			keep_first_error(&result,
					 error ?: config_write(CONFIG_MAP, names.item[i], &config));
		}
		arena_release(mark);
	}
	config_unlock();
	return result;
}

static void update_tunables(struct settings *config, const void *options)
{
	for (int id = OPT_NONE + 1; id < NR_OPTIONS; id++)
		if (is_option_in_set(TUNABLE_OPTIONS, id) && settings_get(options, id))
			settings_set(config, id, settings_get(options, id));
}

int session_save_tunables(const char *session, const struct settings *options)
{
	return session_update_configs(session, update_tunables, options);
}

int cmd_policy(struct list arguments, struct settings *options)
{
	const char *session;
	int result;

	if (arguments.count == 2)
		return settings_parse(options, OPT_POLICY, arguments.item[1], "", nullptr) ?:
		       cmd_set(arguments, options);
	result = session_select(arguments.item[0], &session);
	if (!result)
		puts(session_get_option(session, OPT_POLICY));
	return result;
}
