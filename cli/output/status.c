// SPDX-License-Identifier: GPL-2.0-or-later
/* The status command: prints a snapshot as a tree or as JSON. */
#include <stdio.h>
#include <time.h>

#include "commands/command.h"
#include "driver/snapshot.h"
#include "mirror/report.h"
#include "output/table.h"
#include "output/usage.h"
#include "util/address.h"
#include "util/log.h"

static const char *format_member(struct json_object *object, const char *name)
{
	return *get_string(object, name) ?
		       format_string(", %s %s", name, get_string(object, name)) : "";
}

static const char *format_flag(struct json_object *object, const char *name)
{
	return get_number(object, name) ?
		       format_string(", %s", join_strings(split_string(name, "_"), " ")) : "";
}

static const char *format_path_row(struct json_object *path, enum role role)
{
	const char *transport = get_string(path, "transport"), *port = get_string(path, "hca_name");
	struct list details = make_list(transport);

	if (!strings_equal(transport, "tcp"))
		port = format_string("%s/%s", port, get_string(path, "hca_port"));
	if (get_member(path, "priority"))
		list_add(&details, format_string("priority %s", get_string(path, "priority")));
	if (role == SERVER || strings_equal(get_string(path, "state"), "connected")) {
		list_add(&details, port);
		if (role == CLIENT)
			list_add(&details, format_latency(get_number(path, "latency_ns")));
	}
	if (get_number(path, "digest_errors"))
		list_add(&details,
			 format_string("digest errors %s", get_string(path, "digest_errors")));
	return format_string("%s\tpath\t%s\t%s", strip_ip_prefixes(get_string(path, "name")),
			     role == SERVER ? "ok" : get_string(path, "health"),
			     join_strings(details, ", "));
}

static const char *format_disk_reservation(struct json_object *disk)
{
	return strings_equal(get_string(disk, "reservation"), "none") ?
		       "" : format_member(disk, "reservation");
}

static const char *format_disk_row(struct json_object *disk)
{
	return format_string("%s\tdisk\t%s\t%s, %s, %s%s%s%s%s%s%s%s", get_string(disk, "device"),
			     get_string(disk, "state"), get_string(disk, "export"),
			     format_size(get_number(disk, "size")), get_string(disk, "access_mode"),
			     format_limits(disk),
			     format_flag(disk, "host_disk"), format_flag(disk, "saved"),
			     get_number(disk, "has_own_timeout") ?
				     format_member(disk, "no_path_timeout") : "",
			     format_flag(disk, "data_loss"), format_disk_reservation(disk),
			     format_member(disk, "error_code"));
}

static void add_disk(struct libscols_table *table, struct libscols_line *session,
		     struct json_object *disk)
{
	struct libscols_line *line = table_add_row(table, session, format_disk_row(disk));
	struct list paths = get_list(disk, "denied_paths");

	for (size_t i = 0; i < paths.count; i++)
		table_add_row(table, line,
			      format_string("%s\tpath\tdenied\tby the export's allow list",
					    strip_ip_prefixes(paths.item[i])));
}

static void add_session(struct libscols_table *table, struct json_object *session, enum role role)
{
	struct libscols_line *line;
	struct json_object *item;
	size_t path_count, connected_count = 0;
	struct list lost_paths = get_list(session, "lost_paths");

	for (path_count = 0; (item = get_item(session, "paths", path_count)); path_count++)
		connected_count += role == SERVER ||
				   strings_equal(get_string(item, "state"), "connected");
	path_count += get_number(session, "lost_path_count");
	line = table_add_row(table, nullptr,
			     format_string("%s\t%s\t%zu/%zu up\t%s dialect, %s%s%s",
					   get_string(session, "name"),
					   role == CLIENT ? "session" : "client", connected_count,
					   path_count, get_string(session, "dialect"),
					   get_string(session,
						      role == CLIENT ? "policy" : "hostname"),
					   format_member(session, "key"),
					   format_flag(session, "tls")));
	for (size_t i = 0; (item = get_item(session, "paths", i)); i++)
		table_add_row(table, line, format_path_row(item, role));
	for (size_t i = 0; i < lost_paths.count; i++)
		table_add_row(table, line,
			      format_string("%s\tpath\tlost\treported by the client",
					    strip_ip_prefixes(lost_paths.item[i])));
	for (size_t i = 0; (item = get_item(session, "disks", i)); i++)
		add_disk(table, line, item);
}

static void add_reservation_rows(struct libscols_table *table, struct libscols_line *line,
				 struct json_object *reservation)
{
	const char *type = get_string(reservation, "type");
	struct json_object *host;

	for (size_t i = 0; (host = get_item(reservation, "registrants", i)); i++) {
		bool is_holder = get_number(host, "holder");

		table_add_row(table, line,
			      format_string("%s\tregistrant\t%s\t%s, key %s%s%s",
					    get_string(host, "hostname"),
					    is_holder ? "holder" : "-",
					    get_string(host, "host_id"), get_string(host, "key"),
					    is_holder ? ", " : "", is_holder ? type : ""));
	}
}

static void add_export(struct libscols_table *table, struct json_object *export)
{
	struct list rules = get_list(export, "allow");
	struct libscols_line *line;
	struct json_object *client;

	line = table_add_row(table, nullptr,
			     format_string("%s\texport\t%s\t%s, %s, %s%s%s%s%s%s%s%s",
					   get_string(export, "name"), get_string(export, "state"),
					   get_string(export, "device"),
					   format_size(get_number(export, "size")),
					   get_string(export, "access_mode"),
					   format_flag(export, "shared"), format_limits(export),
					   format_flag(export, "rnbd"), format_flag(export, "tcp"),
					   format_flag(export, "tls"),
					   format_flag(export, "saved"),
					   format_flag(export, "data_loss")));
	for (size_t i = 0; i < rules.count; i++)
		table_add_row(table, line,
			      format_string("%s\tallow", strip_ip_prefixes(rules.item[i])));
	for (size_t i = 0; (client = get_item(export, "clients", i)); i++)
		table_add_row(table, line,
			      format_string("%s\t%s\t%s\t%s", get_string(client, "hostname"),
					    strings_equal(get_string(client, "access_mode"), "ro") ?
						    "reader" : "writer",
					    get_string(client, "state"),
					    get_string(client, "host_id")));
	for (size_t i = 0; (client = get_item(export, "revoked", i)); i++)
		table_add_row(table, line,
			      format_string("%s\thost\trevoked\t%s", get_string(client, "hostname"),
					    get_string(client, "host_id")));
	add_reservation_rows(table, line, get_member(export, "reservation"));
}

static void print_selftest(struct json_object *selftest)
{
	const char *result = get_string(selftest, "result"),
		   *detail = get_string(selftest, "detail");
	time_t time = get_number(selftest, "time");
	char date[32] = "";
	struct tm fields;

	if (localtime_r(&time, &fields))
		strftime(date, sizeof(date), "%F %R", &fields);
	printf("Selftest on %s: ", get_string(selftest, "kernel"));
	if (strings_equal(result, "none"))
		puts("not run");
	else if (strings_equal(result, "stale"))
		puts("not run for the installed modules");
	else
		printf("%s, %s%s%s%s%s%s%s\n", result, date, format_member(selftest, "version"),
		       format_member(selftest, "srcversion"),
		       strings_equal(get_string(selftest, "where"), "vm") ? ", in a VM" : "",
		       *detail ? ": " : "", detail,
		       get_number(selftest, "other_build_loaded") ?
		       " (another build is loaded)" : "");
}

static void print_tree(struct json_object *snapshot)
{
	struct libscols_table *table = table_create("NAME+ TYPE STATE DETAILS");
	struct list problems = get_list(snapshot, "problems");
	struct list addresses = get_list(snapshot, "listen");
	struct json_object *item;

	for (size_t i = 0; i < addresses.count; i++)
		table_add_row(table, nullptr,
			      format_string("%s\tlisten", strip_ip_prefixes(addresses.item[i])));
	for (size_t i = 0; (item = get_item(snapshot, "exports", i)); i++)
		add_export(table, item);
	for (int role = SERVER; role >= CLIENT; role--)
		for (size_t i = 0; (item = get_item(snapshot, get_sessions_key(role), i)); i++)
			add_session(table, item, role);
	add_mirror_rows(table, snapshot);
	if (scols_table_is_empty(table))
		puts("Nothing is exported or mapped.");
	table_print_and_free(table);
	putchar('\n');
	for (size_t i = 0; (item = get_item(snapshot, "selftests", i)); i++)
		print_selftest(item);
	for (size_t i = 0; i < problems.count; i++)
		printf("Problem: %s\n", problems.item[i]);
}

/* An export that is saved but not active is a problem. */
static bool is_snapshot_empty(struct json_object *snapshot)
{
	return !get_item(snapshot, "exports", 0) && !get_item(snapshot, "sessions", 0) &&
	       !get_item(snapshot, "problems", 0);
}

int cmd_status(struct list arguments, struct settings *options)
{
	const char *export = arguments.count ? arguments.item[0] : nullptr;
	struct json_object *snapshot = export ? create_export_snapshot(export) :
						create_full_snapshot();
	int result = get_item(snapshot, "problems", 0) ? -EUNHEALTHY : 0;

	if (export && is_snapshot_empty(snapshot))
		result = log_error(ENOENT, "%s is neither exported nor mapped; see trsctl status",
				   export);
	else if (settings_is_enabled(options, OPT_JSON))
		print_json(snapshot);
	else
		print_tree(snapshot);
	json_object_put(snapshot);
	return result;
}
