// SPDX-License-Identifier: GPL-2.0-or-later
/* Resolves a command's argument to a session, even after this host or the server is renamed. */
#include "commands/session.h"
#include "config/config.h"
#include "config/host.h"
#include "driver/discover.h"
#include "driver/disk.h"
#include "driver/sysfs.h"
#include "util/address.h"
#include "util/log.h"

/* Returns the @sessions that are named after @servers. The current host name has priority. */
static struct list filter_by_server(struct list sessions, const char *servers)
{
	struct list matches = {};

	if (list_contains(sessions, get_default_session(servers)))
		return make_list(get_default_session(servers));
	for (size_t i = 0; i < sessions.count; i++)
		if (is_session_of_server(sessions.item[i], servers))
			list_add(&matches, sessions.item[i]);
	return matches;
}

/* Matches @text against session names, then server names, then disk names. */
struct list find_sessions(const char *text)
{
	struct list sessions = list_sessions(CLIENT), disks;
	struct list matches = filter_by_server(sessions, text);

	if (list_contains(sessions, text))
		return make_list(text);
	if (matches.count)
		return matches;
	disks = find_disks(text);
	for (size_t i = 0; i < disks.count; i++)
		list_add_unique(&matches, read_attribute(get_disk_dir(disks.item[i]), "session"));
	return matches;
}

int session_select(const char *text, const char **session)
{
	struct list matches = find_sessions(text);

	if (!matches.count)
		return log_error(ENOENT, "session %s does not exist; see trsctl status", text);
	if (matches.count > 1)
		return log_error(EINVAL, "%s is ambiguous: it matches sessions %s", text,
				 join_strings(matches, " and "));
	*session = matches.item[0];
	return 0;
}

/* Returns the sessions of running and configured maps of @export, or of all maps if it is NULL. */
static struct list list_map_sessions(const char *export)
{
	struct list disks = list_disks(), maps = {}, config_names, sessions = {};

	for (size_t i = 0; i < disks.count; i++)
		list_add(&maps, get_disk_map_name(disks.item[i]));
	config_list(CONFIG_MAP, &config_names);
	for (size_t i = 0; i < config_names.count; i++)
		list_add(&maps, config_names.item[i]);
	/* A name without "@" was given with --session, and only that option selects it. */
	for (size_t i = 0; i < maps.count; i++)
		if ((!export || strings_equal(get_map_export(maps.item[i]), export)) &&
		    strchr(get_map_session(maps.item[i]), '@'))
			list_add_unique(&sessions, get_map_session(maps.item[i]));
	return sessions;
}

static struct list get_destinations(struct list paths)
{
	struct list destinations = {};

	for (size_t i = 0; i < paths.count; i++) {
		const char *address = get_path_destination(paths.item[i]);

		list_add_unique(&destinations,
				is_tcp_path(address) ? set_address_type("ip", address) : address);
	}
	return destinations;
}

/* @requested has the paths or the server of a map command. */
static bool has_same_server(const char *session, const char *export,
			    const struct settings *requested)
{
	struct server_ports ports, requested_ports = get_server_ports(nullptr, requested);
	struct list known_addresses, addresses;
	struct settings config;

	config_read_quietly(CONFIG_MAP, make_map_name(session, export), &config);
	ports = get_server_ports(session, &config);
	if (!strings_equal(ports.rdma, requested_ports.rdma) ||
	    !strings_equal(ports.tcp, requested_ports.tcp))
		return false;
	known_addresses = get_destinations(session_list_paths(session));
	list_merge(&known_addresses, get_destinations(settings_get_all(&config, OPT_PATH)));
	if (!known_addresses.count)
		known_addresses = resolve_servers(settings_get(&config, OPT_SERVER) ?: "");
	addresses = get_destinations(settings_get_all(requested, OPT_PATH));
	if (!addresses.count)
		addresses = resolve_servers(settings_get(requested, OPT_SERVER));
	for (size_t i = 0; i < addresses.count; i++)
		if (list_contains(known_addresses, addresses.item[i]))
			return true;
	return false;
}

const char *get_requested_suffix(const struct settings *options)
{
	const char *transport = settings_get(options, OPT_TRANSPORT) ?: "any";

	if (settings_is_enabled(options, OPT_TLS))
		return "+tls";
	return strings_equal(transport, "any") ? "" : format_string("+%s", transport);
}

static struct list filter_by_suffix(struct list sessions, const char *suffix)
{
	struct list matches = {};

	for (size_t i = 0; i < sessions.count; i++)
		if (strings_equal(get_session_suffix(sessions.item[i]), suffix))
			list_add(&matches, sessions.item[i]);
	return matches;
}

/* For a map without --session: a session that already maps @export, or else the server's. */
const char *select_map_session(const char *export, const struct settings *options)
{
	const char *servers = settings_get(options, OPT_SERVER);
	const char *suffix = get_requested_suffix(options);
	struct list candidates = list_map_sessions(export);
	struct list matches = filter_by_server(candidates, servers);

	for (size_t i = 0; i < candidates.count && !matches.count; i++)
		if (has_same_server(candidates.item[i], export, options))
			list_add(&matches, candidates.item[i]);
	if (!matches.count)
		matches = filter_by_server(filter_by_suffix(list_map_sessions(nullptr), suffix),
					   servers);
	return matches.count ? matches.item[0] :
			       format_string("%s%s", get_default_session(servers), suffix);
}
