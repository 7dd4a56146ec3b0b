// SPDX-License-Identifier: GPL-2.0-or-later
/* The driver's state as a tree, read in one pass. docs/trsctl.md describes its members. */
#include <stdlib.h>

#include "commands/export.h"
#include "commands/listen.h"
#include "commands/session.h"
#include "config/config.h"
#include "config/runtime.h"
#include "config/value.h"
#include "driver/counters.h"
#include "driver/disk.h"
#include "driver/reservation.h"
#include "driver/snapshot.h"
#include "mirror/report.h"
#include "util/address.h"
#include "util/file.h"

static void copy_attribute(struct json_object *object, const char *dir, const char *name)
{
	put_string(object, name, read_attribute(dir, name));
}

/* Adds no member if the loaded module lacks the attribute. */
static void copy_number(struct json_object *object, const char *dir, const char *name)
{
	const char *value = read_attribute(dir, name);

	if (*value)
		put_number(object, name, strtoll(value, nullptr, 0));
}

static void add_path(struct json_object *paths, enum role role, const char *dir)
{
	const char *port = read_attribute(dir, "hca_port");
	struct json_object *path;

	if (!*port)
		return;	/* the path was removed concurrently */
	path = append_object(paths);
	put_string(path, "name", get_basename(dir));
	copy_attribute(path, dir, "hca_name");
	put_number(path, "hca_port", atoi(port));
	put_string(path, "transport", get_path_transport(get_basename(dir)));
	put_number(path, "digest_errors", atoll(read_attribute(dir, "stats/digest_errors")));
	if (role == CLIENT) {
		copy_number(path, dir, "priority");
		copy_attribute(path, dir, "state");
		copy_attribute(path, dir, "health");
		copy_attribute(path, dir, "last_error");
		put_number(path, "latency_ns", atoll(read_attribute(dir, "cur_latency")));
	}
	put_counters(path, "totals", dir, "stats/totals");
}

static void add_client_options(struct json_object *session, const char *name)
{
	static const char *const numbers[] = {
		"heartbeat_timeout_ms", "no_path_timeout", "tcp_port", "tos", "pkey", "max_io"
	};
	const char *dir = get_session_dir(CLIENT, name);

	put_number(session, "port", atoi(session_get_option(name, OPT_PORT)));
	put_string(session, "policy", session_get_option(name, OPT_POLICY));
	for (size_t i = 0; i < ARRAY_SIZE(numbers); i++)
		copy_number(session, dir, numbers[i]);
	put_bool(session, "digest", is_attribute_set(dir, "digest"));
}

/* An older or RNBD client reports no lost paths, and then has neither member. */
static void add_lost_paths(struct json_object *session, const char *dir)
{
	copy_number(session, dir, "lost_path_count");
	if (get_member(session, "lost_path_count"))
		put_list(session, "lost_paths",
			 split_string(read_attribute(dir, "lost_paths"), " "));
}

static void add_session(struct json_object *sessions, enum role role, const char *name)
{
	struct json_object *session = append_object(sessions), *paths;
	const char *dir = get_session_dir(role, name);
	struct list names = list_paths(role, name);

	put_string(session, "name", name);
	copy_attribute(session, dir, "dialect");
	copy_attribute(session, dir, "host_id");
	copy_attribute(session, dir, "key");
	put_bool(session, "tls", is_attribute_set(dir, "tls"));
	if (role == CLIENT)
		add_client_options(session, name);
	else
		put_string(session, "hostname", read_attribute(dir, "clt_hostname"));
	if (role == SERVER)
		add_lost_paths(session, dir);
	paths = put_array(session, "paths");
	for (size_t i = 0; i < names.count; i++)
		add_path(paths, role, get_path_dir(role, name, names.item[i]));
}

struct json_object *create_path_snapshot(void)
{
	struct json_object *snapshot = json_object_new_object();

	put_number(snapshot, "format", JSON_FORMAT);
	put_string(snapshot, "version", TRS_VERSION);
	for (enum role role = CLIENT; role <= SERVER; role++) {
		struct json_object *sessions = put_array(snapshot, get_sessions_key(role));
		struct list names = list_sessions(role);

		for (size_t i = 0; i < names.count; i++)
			add_session(sessions, role, names.item[i]);
	}
	return snapshot;
}

static void add_disk_timeout(struct json_object *disk, const char *dir, const char *session)
{
	const char *value = read_attribute(dir, "no_path_timeout");
	bool is_own = *value && !strings_equal(value, TRS_INHERIT_TIMEOUT_NAME);

	copy_number(disk, is_own ? dir : get_session_dir(CLIENT, session), "no_path_timeout");
	put_bool(disk, "has_own_timeout", is_own);
}

static void add_disk(struct json_object *disks_by_session, const char *name)
{
	const char *dir = get_disk_dir(name), *session = read_attribute(dir, "session"), *state,
		   *export;
	struct json_object *disks = get_member(disks_by_session, session), *disk;
	bool read_only = is_attribute_set(dir, "../ro");

	state = read_attribute(dir, "state");
	export = read_attribute(dir, "mapping_path");
	if (!disks || !*state || !*export)
		return;	/* the disk is being added or removed */
	disk = append_object(disks);
	put_string(disk, "device", format_string("/dev/%s", name));
	put_string(disk, "export", export);
	put_string(disk, "uuid", read_attribute(dir, "wwid"));
	put_number(disk, "size", atoll(read_attribute(dir, "../size")) * TRS_SECTOR);
	copy_attribute(disk, dir, "access_mode");
	put_bool(disk, "host_disk", strings_equal(read_attribute(dir, "host_disk"), "1"));
	put_bool(disk, "saved", config_exists(CONFIG_MAP, make_map_name(session, export)));
	put_string(disk, "state", format_string("%.*s", (int)strcspn(state, ":"), state));
	put_string(disk, "error_code",
		   skip_prefix(state, "failed") ? get_disk_error_code(name) : "");
	put_string(disk, "reason",
		   strings_equal(state, "open") && !read_only ? "" : read_attribute(dir, "reason"));
	put_bool(disk, "read_only", read_only);
	copy_number(disk, dir, "max_iops");
	copy_number(disk, dir, "max_bandwidth");
	copy_number(disk, dir, "throttled_requests");
	put_list(disk, "denied_paths", split_string(read_attribute(dir, "denied_paths"), "\n"));
	put_bool(disk, "data_loss", is_attribute_set(dir, "data_loss"));
	add_disk_timeout(disk, dir, session);
	put_string(disk, "reservation", get_disk_reservation(dir));
}

static void add_disks(struct json_object *snapshot)
{
	struct json_object *disks_by_session = json_object_new_object(), *session;
	struct list names = list_disks();

	for (size_t i = 0; (session = get_item(snapshot, "sessions", i)); i++)
		json_object_object_add(disks_by_session, get_string(session, "name"),
				       json_object_get(put_array(session, "disks")));
	for (size_t i = 0; i < names.count; i++) {
		void *mark = arena_alloc(1);

		add_disk(disks_by_session, names.item[i]);
		arena_release(mark);
	}
	json_object_put(disks_by_session);
}

static void add_client(struct json_object *clients, const char *line)
{
	static const char *const columns[] = {
		"host_id", "hostname", "session", "access_mode", "state"
	};
	struct json_object *client = append_object(clients);
	struct list fields = split_string(line, " ");

	for (size_t i = 0; i < ARRAY_SIZE(columns); i++)
		put_string(client, columns[i], i < fields.count ? fields.item[i] : "");
}

static void add_revoked_hosts(struct json_object *hosts, const char *export)
{
	struct list ids = export_list_revoked(export);

	for (size_t i = 0; i < ids.count; i++) {
		struct json_object *host = append_object(hosts);

		put_string(host, "host_id", ids.item[i]);
		put_string(host, "hostname", runtime_read(RUNTIME_HOSTNAME, ids.item[i]) ?: "-");
	}
}

static void add_export(struct json_object *exports, const char *name)
{
	struct json_object *export = append_object(exports), *clients;
	const char *dir = get_export_dir(name);
	struct list lines = split_string(read_attribute(dir, "clients"), "\n");

	put_string(export, "name", name);
	copy_attribute(export, dir, "device");
	put_string(export, "backend",
		   strings_equal(read_attribute(dir, "backend"), "file") ? "file" : "block");
	copy_attribute(export, dir, "uuid");
	put_number(export, "size", atoll(read_attribute(dir, "size")));
	copy_attribute(export, dir, "access_mode");
	put_bool(export, "shared", is_attribute_set(dir, "shared"));
	put_bool(export, "rnbd", strings_equal(read_attribute(dir, "rnbd"), "1"));
	put_bool(export, "tcp", is_attribute_set(dir, "tcp"));
	put_bool(export, "tls", is_attribute_set(dir, "tls"));
	put_bool(export, "saved", config_exists(CONFIG_EXPORT, name));
	copy_attribute(export, dir, "state");
	put_list(export, "allow", export_list_rules(name));
	clients = put_array(export, "clients");
	for (size_t i = 0; i < lines.count; i++)
		add_client(clients, lines.item[i]);
	add_revoked_hosts(put_array(export, "revoked"), name);
	put_bool(export, "data_loss", is_attribute_set(dir, "data_loss"));
	add_reservation(export, dir);
	put_export_counters(export, name, "totals");
}

/* Returns whether a session of the server is a client of the snapshot's only export. */
static bool is_export_client(struct json_object *snapshot, struct json_object *session)
{
	const char *name = read_attribute(get_session_dir(SERVER, get_string(session, "name")),
					  "sessname");
	struct json_object *client;

	for (size_t i = 0; (client = get_item(get_item(snapshot, "exports", 0), "clients", i)); i++)
		if (strings_equal(get_string(client, "session"), name) &&
		    strings_equal(get_string(client, "host_id"), get_string(session, "host_id")))
			return true;
	return false;
}

static bool is_export_disk(struct json_object *snapshot, struct json_object *disk)
{
	return strings_equal(get_string(disk, "export"), get_string(snapshot, "export"));
}

static bool has_disk(struct json_object *, struct json_object *session)
{
	return get_item(session, "disks", 0);
}

static void filter_array(struct json_object *snapshot, struct json_object *object, const char *name,
			 bool (*is_retained)(struct json_object *, struct json_object *item))
{
	struct json_object *retained = json_object_new_array(), *item;

	for (size_t i = 0; (item = get_item(object, name, i)); i++)
		if (is_retained(snapshot, item))
			json_object_array_add(retained, json_object_get(item));
	json_object_object_add(object, name, retained);
}

/* Has only the export @name, the disks that map an export of that name, and their sessions. */
struct json_object *create_export_snapshot(const char *name)
{
	struct json_object *snapshot = create_path_snapshot(), *session;
	struct json_object *exports = put_array(snapshot, "exports");

	put_string(snapshot, "export", name);
	if (validate_export_name(name) && file_exists(get_export_dir(name)))
		add_export(exports, name);
	filter_array(snapshot, snapshot, "server_sessions", is_export_client);
	add_disks(snapshot);
	for (size_t i = 0; (session = get_item(snapshot, "sessions", i)); i++)
		filter_array(snapshot, session, "disks", is_export_disk);
	filter_array(snapshot, snapshot, "sessions", has_disk);
	put_array(snapshot, "selftests");
	add_problems(snapshot);
	return snapshot;
}

struct json_object *create_full_snapshot(void)
{
	struct json_object *snapshot = create_path_snapshot(),
			   *exports = put_array(snapshot, "exports");
	struct list names = list_exports();

	add_disks(snapshot);
	for (size_t i = 0; i < names.count; i++) {
		void *mark = arena_alloc(1);

		add_export(exports, names.item[i]);
		arena_release(mark);
	}
	put_list(snapshot, "listen", list_listen_addresses());
	add_mirrors(snapshot);
	add_selftests(snapshot);
	add_problems(snapshot);
	return snapshot;
}
