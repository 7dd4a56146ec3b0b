// SPDX-License-Identifier: GPL-2.0-or-later
/* Detects problems in a snapshot, and describes each in a message. */
#include "commands/export.h"
#include "commands/export_flags.h"
#include "commands/key.h"
#include "commands/listen.h"
#include "commands/map.h"
#include "commands/session.h"
#include "config/config.h"
#include "driver/ports.h"
#include "driver/snapshot.h"
#include "driver/tls.h"
#include "mirror/mirror.h"
#include "mirror/report.h"
#include "util/address.h"
#include "util/file.h"
#include "util/log.h"

static void check_path(const char *session, struct json_object *path)
{
	const char *health = get_string(path, "health"), *error = get_string(path, "last_error");
	const char *name = strip_ip_prefixes(get_string(path, "name"));

	if (strings_equal(health, "ok") || strings_equal(health, "standby"))
		return;
	if (strings_equal(health, "stopped"))
		log_notice("%s: path %s is stopped; run trsctl path reconnect", session,
			   name);
	else if (strings_equal(health, "slow"))
		log_notice("%s: path %s is slow: its latency is far above another path's", session,
			   name);
	else
		log_notice("%s: path %s is %s%s%s", session, name, health, *error ? ": " : "",
			   error);
}

static void check_digests(struct json_object *session)
{
	struct json_object *path;

	for (size_t i = 0; (path = get_item(session, "paths", i)); i++)
		if (get_number(path, "digest_errors"))
			log_notice("%s: path %s received corrupt data (digest_errors is %s); %s",
				   get_string(session, "name"),
				   strip_ip_prefixes(get_string(path, "name")),
				   get_string(path, "digest_errors"),
				   "check its adapters and switches, then run trsctl stats --reset");
}

static void check_disk(struct json_object *disk)
{
	const char *device = get_string(disk, "device"), *reason = get_string(disk, "reason");
	const char *state = get_string(disk, "state");

	if (strings_equal(get_string(disk, "error_code"), "identity_changed"))
		log_notice("%s fails all I/O: %s. Unmount it, run trsctl unmap %s and %s", device,
			   reason, device, "map it again; add --forget if another UUID is saved");
	else if (strings_equal(state, "failed"))
		log_notice("%s fails all I/O: %s. Unmount it, then run trsctl remap %s", device,
			   reason, device);
	else if (!strings_equal(state, "open"))
		log_notice("I/O to %s is blocked: %s", device, reason);
	else if (*reason)
		log_notice("%s is read-only: %s", device, reason);
	if (!strings_equal(state, "failed") && get_number(disk, "data_loss"))
		log_notice("%s may have lost writes that its server had acknowledged; %s", device,
			   "check the data, then run trsctl acknowledge on the server");
}

static void check_session(struct json_object *session, struct json_object *maps)
{
	const char *name = get_string(session, "name");
	struct json_object *item;
	bool connected = false;

	for (size_t i = 0; (item = get_item(session, "paths", i)); i++) {
		connected |= strings_equal(get_string(item, "state"), "connected");
		check_path(name, item);
	}
	check_digests(session);
	if (!connected)
		log_notice("%s has no connected path; see trsctl doctor", name);
	for (size_t i = 0; (item = get_item(session, "disks", i)); i++) {
		put_string(maps, make_map_name(name, get_string(item, "export")),
			   get_basename(get_string(item, "device")));
		if (!is_mirror_leg(get_basename(get_string(item, "device"))))
			check_disk(item);
	}
	if (*get_string(session, "key"))
		key_check_secret(RUNTIME_SESSION_SECRET, name, get_string(session, "key"));
	session_compare_config(name, false);
}

static void check_server_session(struct json_object *session)
{
	int64_t count = get_number(session, "lost_path_count");
	struct list names = get_list(session, "lost_paths");

	check_digests(session);
	for (size_t i = 0; i < names.count; i++)
		names.item[i] = strip_ip_prefixes(names.item[i]);
	if (count)
		log_notice("client %s (session %s) has lost %ld of its paths: %s%s",
			   get_string(session, "hostname"), get_string(session, "name"), count,
			   join_strings(names, ", "), (size_t)count > names.count ? ", ..." : "");
}

/* A client that has lost every path has no session, and remains only as a writer. */
static void check_writers(struct json_object *export)
{
	struct json_object *client;

	for (size_t i = 0; (client = get_item(export, "clients", i)); i++)
		if (strings_equal(get_string(client, "state"), "away"))
			log_notice("export %s: its writer %s (%s) is away; %s",
				   get_string(export, "name"), get_string(client, "hostname"),
				   get_string(client, "host_id"),
				   "if it will not return, run trsctl revoke");
}

static void check_export(struct json_object *export, struct json_object *exports)
{
	const char *name = get_string(export, "name"), *device = get_string(export, "device");
	const char *type = strings_equal(get_string(export, "backend"), "file") ? "file" : "device";

	put_string(exports, name, get_string(export, "state"));
	check_writers(export);
	if (strings_equal(get_string(export, "state"), "removed"))
		log_notice("export %s: its %s %s was removed", name, type, device);
	if (strings_equal(get_string(export, "state"), "read-only"))
		log_notice("export %s: its %s %s has become read-only", name, type, device);
	if (get_number(export, "data_loss"))
		log_notice("export %s may have lost acknowledged writes; %s %s", name,
			   "check the data, then run trsctl acknowledge", name);
	if (!get_item(export, "allow", 0))
		log_notice("export %s has no allow rule; see trsctl allow --help", name);
	else if (get_number(export, "tls") && !has_key_rule(get_list(export, "allow")))
		log_notice("export %s requires TLS, but has no key; run trsctl allow %s key:NAME",
			   name, name);
	if (strings_equal(read_attribute(get_export_dir(name), "tcp"), "0") && !has_rdma_device())
		log_notice("export %s accepts only RDMA, but this host has no RDMA port; %s", name,
			   "repeat trsctl export with --tcp");
}

static const char *format_client_key(struct json_object *object, const char *session)
{
	return format_string("%s/%s", get_string(object, "host_id"), session);
}

/* Counts the open exports of each older or RNBD client. Those report no lost paths. */
static struct json_object *count_exports_of_unpaced_clients(struct json_object *snapshot)
{
	struct json_object *counts = json_object_new_object(), *item, *client;

	for (size_t i = 0; (item = get_item(snapshot, "server_sessions", i)); i++) {
		const char *dir = get_session_dir(SERVER, get_string(item, "name"));

		if (!get_member(item, "lost_path_count"))
			put_number(counts, format_client_key(item, read_attribute(dir, "sessname")),
				   0);
	}
	for (size_t i = 0; (item = get_item(snapshot, "exports", i)); i++) {
		for (size_t n = 0; (client = get_item(item, "clients", n)); n++) {
			const char *key = format_client_key(client, get_string(client, "session"));

			if (get_member(counts, key))
				put_number(counts, key, get_number(counts, key) + 1);
		}
	}
	return counts;
}

/* The excess requests of such a client wait on the server, in buffers that its disks share. */
static void check_unpaced_clients(struct json_object *snapshot)
{
	struct json_object *counts = count_exports_of_unpaced_clients(snapshot), *export, *client;

	for (size_t i = 0; (export = get_item(snapshot, "exports", i)); i++) {
		if (!get_number(export, "max_iops") && !get_number(export, "max_bandwidth"))
			continue;
		for (size_t n = 0; (client = get_item(export, "clients", n)); n++) {
			const char *session = get_string(client, "session");

			if (get_number(counts, format_client_key(client, session)) > 1)
				log_notice("export %s: its limits can stall other disks of %s, %s",
					   get_string(export, "name"), session,
					   "an older or RNBD client; map it in its own session");
		}
	}
	json_object_put(counts);
}

static void check_server_secrets(struct json_object *snapshot)
{
	struct json_object *checked_keys = json_object_new_object(), *export;

	for (size_t i = 0; (export = get_item(snapshot, "exports", i)); i++) {
		struct list rules = get_list(export, "allow");

		for (size_t n = 0; n < rules.count; n++) {
			const char *key = get_rule_key(rules.item[n]);

			if (!key || get_member(checked_keys, key))
				continue;
			put_bool(checked_keys, key, true);
			key_check_secret(RUNTIME_SERVER_SECRET, key, key);
		}
	}
	json_object_put(checked_keys);
}

/* @running maps each export name to its state, or each map name to its disk. */
static void compare_config(enum config_kind kind, const char *name, struct json_object *running,
			   struct settings *config)
{
	struct list differences = {}, *problems = log_redirect(&differences);

	if (kind == CONFIG_EXPORT && !strings_equal(get_string(running, name), "removed"))
		export_compare_config(name, config);
	else if (kind == CONFIG_MAP)
		map_compare_config(name, get_string(running, name), config);
	log_redirect(problems);
	for (size_t i = 0; i < differences.count; i++)
		log_notice("%s differs from the running state: %s", config_get_path(kind, name),
			   differences.item[i]);
}

/*
 * config_read() logs a file's errors, which would otherwise appear only at the next boot. Unless
 * @export is empty, checks only the files for that export.
 */
static void check_configs(enum config_kind kind, struct json_object *running, const char *export)
{
	struct settings config;
	struct list names;

	config_list(kind, &names);
	for (size_t i = 0; i < names.count; i++) {
		const char *name = names.item[i];

		if (*export &&
		    !strings_equal(kind == CONFIG_MAP ? get_map_export(name) : name, export))
			continue;
		if (config_read(kind, name, &config))
			continue;
		if (!get_member(running, name))
			log_notice("%s is saved but not active; trsctl apply reports the cause",
				   config_get_path(kind, name));
		else
			compare_config(kind, name, running, &config);
	}
}

static void check_soft_roce(void)
{
	struct json_object *ports = json_object_new_object();
	struct list interfaces = list_rdma_interfaces();

	for (size_t i = 0; i < interfaces.count; i++)
		put_bool(ports, interfaces.item[i], true);
	check_configs(CONFIG_SOFT_ROCE, ports, "");
	json_object_put(ports);
}

/* For the snapshot of one export. */
static bool has_tls(struct json_object *snapshot)
{
	struct json_object *session;

	for (size_t i = 0; (session = get_item(snapshot, "sessions", i)); i++)
		if (get_number(session, "tls"))
			return true;
	return get_number(get_item(snapshot, "exports", 0), "tls");
}

void add_problems(struct json_object *snapshot)
{
	struct json_object *maps = json_object_new_object(), *exports = json_object_new_object();
	const char *export = get_string(snapshot, "export");
	struct list problems = {};
	struct json_object *item;

	log_redirect(&problems);
	check_mirrors(snapshot);
	for (size_t i = 0; (item = get_item(snapshot, "sessions", i)); i++)
		check_session(item, maps);
	for (size_t i = 0; (item = get_item(snapshot, "server_sessions", i)); i++)
		check_server_session(item);
	for (size_t i = 0; (item = get_item(snapshot, "exports", i)); i++)
		check_export(item, exports);
	for (size_t i = 0; (item = get_item(snapshot, "selftests", i)); i++)
		if (strings_equal(get_string(item, "result"), "fail"))
			log_notice("the selftest failed on kernel %s: %s",
				   get_string(item, "kernel"), get_string(item, "detail"));
	check_configs(CONFIG_MAP, maps, export);
	check_configs(CONFIG_EXPORT, exports, export);
	check_unpaced_clients(snapshot);
	check_server_secrets(snapshot);
	listen_report_problems();
	if (!*export)
		check_soft_roce();
	if ((!*export || has_tls(snapshot)) && is_tls_in_use() && !is_tlshd_running())
		log_notice("tlshd is not running, so no TLS path can reconnect; %s",
			   "run systemctl start tlshd");
	log_redirect(nullptr);
	put_list(snapshot, "problems", problems);
	json_object_put(maps);
	json_object_put(exports);
}
