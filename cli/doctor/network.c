// SPDX-License-Identifier: GPL-2.0-or-later
/* Checks that this host's servers are reachable. */
#include "commands/session.h"
#include "config/config.h"
#include "doctor/doctor.h"
#include "driver/discover.h"
#include "driver/sysfs.h"
#include "util/address.h"
#include "util/log.h"

constexpr int PROBE_TIMEOUT_MS = 6000;

static void report_unreachable(const char *path, const char *port, int result,
			       void (*print_finding)(const char *, const char *))
{
	const char *name = strip_ip_prefixes(path);

	if (result == -ECONNREFUSED)
		print_finding(format_string("%s: no listener on port %s", name, port),
			      format_string("A server listens only while it has an export%s: %s",
					    is_tcp_path(path) ? " with --tcp" : "",
					    "run trsctl status there."));
	else if (result == -EAFNOSUPPORT)
		print_finding(format_string("%s is not connected", name),
			      "trsctl status reports the cause.");
	else
		print_finding(format_string("%s is unreachable: %s", name, strerror(-result)),
			      format_string("Check the link, %s, and allow %s port %s.",
					    "run trsctl doctor on the server",
					    is_tcp_path(path) ? "TCP" : "UDP",
					    is_tcp_path(path) ? port : "4791"));
}

static void check_mtu(const char *path)
{
	const char *name = strip_ip_prefixes(path);
	int lost_frame_size = probe_lost_frame_size(path);

	if (lost_frame_size > 0)
		print_fault(format_string("%s drops packets of %d bytes", name, lost_frame_size),
			    "Set the same MTU on both hosts and on every switch between them.");
	else
		print_ok(format_string("%s reaches the server%s", name,
				       lost_frame_size ?
					       "; ping failed, so the MTU is unchecked" : ""));
}

/* With @is_discovered, a server needs only one of the two transports, as for trsctl map. */
static void check_unused_paths(struct list paths, struct server_ports ports, bool is_discovered)
{
	int *results = probe_listeners(paths, ports, PROBE_TIMEOUT_MS);
	struct list transports = {};

	for (size_t i = 0; i < paths.count; i++)
		if (!results[i])
			list_add_unique(&transports, get_path_transport(paths.item[i]));
	for (size_t i = 0; i < paths.count; i++) {
		const char *path = paths.item[i];
		bool is_optional = is_discovered && transports.count &&
				   !list_contains(transports, get_path_transport(path));

		/* Only a session's state shows whether a GID path works. */
		if (strstr(path, "gid:"))
			print_advice(format_string("%s is unchecked, since a GID cannot be probed",
						   strip_ip_prefixes(path)),
				     "Map a disk over it, and run trsctl status.");
		else if (results[i])
			report_unreachable(path, get_path_port(path, ports), results[i],
					   is_optional ? print_advice : print_fault);
		else
			check_mtu(path);
	}
}

static void check_servers(const char *servers, const char *transport, struct server_ports ports)
{
	struct list paths = {}, messages = {};

	log_redirect(&messages);
	list_candidate_paths(servers, transport, &paths);
	log_redirect(nullptr);
	for (size_t i = 0; i < messages.count; i++)
		print_fault(split_string(messages.item[i], ";").item[0],
			    "Check the name, and assign a port an address in the server's network.");
	check_unused_paths(paths, ports, true);
}

static void check_session(const char *session)
{
	struct server_ports ports = get_server_ports(session, &(struct settings){});
	struct list directories = list_paths(CLIENT, session), disconnected = {};
	int *results;

	for (size_t i = 0; i < directories.count; i++) {
		const char *path = get_canonical_path(directories.item[i]);

		if (path_is_connected(session, directories.item[i]))
			check_mtu(path);
		else
			list_add(&disconnected, path);
	}
	results = probe_listeners(disconnected, ports, PROBE_TIMEOUT_MS);
	for (size_t i = 0; i < disconnected.count; i++) {
		const char *path = disconnected.item[i];

		if (results[i])
			report_unreachable(path, get_path_port(path, ports), results[i],
					   print_fault);
		else
			check_mtu(path);
	}
}

static void check_map_config(const char *name)
{
	struct list paths, complete_paths = {};
	struct server_ports ports;
	struct settings config;

	if (config_read(CONFIG_MAP, name, &config)) {
		print_fault(format_string("cannot load %s", config_get_path(CONFIG_MAP, name)),
			    "trsctl apply --check reports the error.");
		return;
	}
	paths = settings_get_all(&config, OPT_PATH);
	ports = get_server_ports(nullptr, &config);
	if (!paths.count)
		check_servers(settings_get(&config, OPT_SERVER),
			      session_get_transport(get_map_session(name), &config), ports);
	for (size_t i = 0; i < paths.count; i++)
		if (get_path_source(paths.item[i]))
			list_add(&complete_paths, paths.item[i]);
	check_unused_paths(complete_paths, ports, false);
	for (size_t i = 0; i < paths.count; i++)
		if (!get_path_source(paths.item[i]))
			check_servers(paths.item[i], get_path_transport(paths.item[i]), ports);
}

/* Without a server in @options, checks the paths of the sessions and of the configured maps. */
void check_reachability(const struct settings *options)
{
	struct list sessions = list_sessions(CLIENT), maps;

	if (settings_get(options, OPT_SERVER)) {
		check_servers(settings_get(options, OPT_SERVER),
			      settings_get(options, OPT_TRANSPORT) ?: "any",
			      get_server_ports(nullptr, options));
		return;
	}
	for (size_t i = 0; i < sessions.count; i++)
		check_session(sessions.item[i]);
	config_list(CONFIG_MAP, &maps);
	for (size_t i = 0; i < maps.count; i++) {
		if (!list_contains(sessions, get_map_session(maps.item[i])))
			check_map_config(maps.item[i]);
		list_add_unique(&sessions, get_map_session(maps.item[i]));
	}
}
