// SPDX-License-Identifier: GPL-2.0-or-later
/* Completes the map command's options from the saved file, and checks that they are consistent. */
#include "commands/map_options.h"
#include "commands/session.h"
#include "config/config.h"
#include "util/address.h"
#include "util/log.h"

/* A configured map denotes one disk, whether the map command or apply activates it. */
static int inherit_config(const char *name, struct settings *requested)
{
	const char *server = settings_get(requested, OPT_SERVER);
	const char *transport = settings_is_enabled(requested, OPT_TLS) ? "tcp" :
				settings_get(requested, OPT_TRANSPORT) ?: "any";
	struct settings config;
	int result;

	if (!settings_is_enabled(requested, OPT_SAVE) && !config_exists(CONFIG_MAP, name))
		return 0;
	result = config_read_or_init(CONFIG_MAP, name, &config);
	if (result)
		return result;
	/* If the server name differs from the configured one, rediscover the paths. */
	if (!strings_equal(server, settings_get(&config, OPT_SERVER) ?: server))
		settings_set(&config, OPT_PATH, nullptr);
	/* Likewise if none of them has the requested transport. */
	settings_replace(&config, OPT_PATH,
			 filter_paths(settings_get_all(&config, OPT_PATH), transport));
	settings_inherit(requested, &config,
			 strings_equal(transport, "any") ? MAP_OPTIONS :
							   MAP_OPTIONS & ~OPTION(TRANSPORT));
	return 0;
}

/* With a single key on this host, --tls needs no --key. @session may be NULL. */
void select_tls_key(const char *session, struct settings *requested)
{
	const char *running = session ? session_get_option(session, OPT_KEY) : "";
	struct list keys;

	if (!settings_is_enabled(requested, OPT_TLS) || settings_get(requested, OPT_KEY))
		return;
	if (*running)
		settings_set(requested, OPT_KEY, running);
	else if (!config_list(CONFIG_KEY, &keys) && keys.count == 1)
		settings_set(requested, OPT_KEY, keys.item[0]);
}

/* For the command line only: "path add" may give a saved map a path of the other transport. */
static int check_transport(const char *session, const struct settings *requested)
{
	const char *transport = settings_get(requested, OPT_TRANSPORT) ?: "any";
	struct list paths = settings_get_all(requested, OPT_PATH);
	struct list running = session_list_paths(session);

	for (size_t i = 0; i < paths.count; i++)
		if (!uses_transport(paths.item[i], transport))
			return log_error(EINVAL, "--path %s contradicts --transport %s",
					 strip_ip_prefixes(paths.item[i]), transport);
	for (size_t i = 0; i < running.count; i++)
		if (!uses_transport(running.item[i], transport))
			return log_error(EEXIST, "session %s has the path %s, which is not %s; %s",
					 session, strip_ip_prefixes(running.item[i]),
					 transport, "see trsctl path remove");
	return 0;
}

int map_resolve_options(const char *session, const char *export, struct settings *requested)
{
	int result = check_transport(session, requested) ?:
		     inherit_config(make_map_name(session, export), requested);

	if (result)
		return result;
	select_tls_key(session, requested);
	return config_check_tls(CONFIG_MAP, requested, "");
}

/* Returns " NAME=VALUE", as the driver takes it, for each of the FIXED_OPTIONS in @requested. */
const char *format_session_options(const struct settings *requested)
{
	const char *text = "";

	for (int id = OPT_NONE + 1; id < NR_OPTIONS; id++) {
		const char *value = settings_get(requested, id);

		if (is_option_in_set(FIXED_OPTIONS, id) && value)
			text = format_string("%s %s=%s", text, option_types[id].attribute,
					     option_format_for_sysfs(id, value));
	}
	return text;
}
