// SPDX-License-Identifier: GPL-2.0-or-later
/* The stats command: the counters of exports, clients and paths since their last reset. */
#include <stdio.h>
#include <stdlib.h>

#include "commands/command.h"
#include "commands/session.h"
#include "config/value.h"
#include "driver/counters.h"
#include "driver/snapshot.h"
#include "output/table.h"
#include "output/usage.h"
#include "util/address.h"
#include "util/file.h"
#include "util/log.h"

#define COLUMNS \
	"SESSION PATH READS> READ> WRITES> WRITTEN> INFLIGHT> ERRORS> FAILOVERS> RECONNECTS>"
#define EXPORT_COLUMNS \
	"EXPORT+ READS> READ> WRITES> WRITTEN> OTHER> INFLIGHT> ERRORS> " LATENCY_COLUMNS " STATE"

/* Returns the names of the counters in stats/@file, or NULL if it has none or they are per CPU. */
static const char *get_counter_names(const char *file)
{
	if (strings_equal(file, "rdma"))
		return "reads read_bytes writes write_bytes inflight failovers";
	if (strings_equal(file, "reconnects"))
		return "reconnects reconnect_failures";
	if (strings_equal(file, "totals") || strings_equal(file, "reset_all") ||
	    skip_prefix(file, "cpu_"))
		return nullptr;
	return file;
}

static void read_counters(struct json_object *counters, const char *dir)
{
	struct list files = list_directory(dir);

	for (size_t i = 0; i < files.count; i++) {
		struct list names = split_string(get_counter_names(files.item[i]) ?: "", " ");
		struct list values =
			split_string(names.count ? read_attribute(dir, files.item[i]) : "", " ");

		for (size_t n = 0; n < names.count && n < values.count; n++)
			put_number(counters, names.item[n], atoll(values.item[n]));
	}
}

static int read_or_reset_session(struct json_object *rows, enum role role, const char *session,
				 bool reset)
{
	struct list paths = list_paths(role, session);
	int result = 0;

	for (size_t i = 0; i < paths.count; i++) {
		const char *dir = format_string("%s/stats",
						get_path_dir(role, session, paths.item[i]));
		struct json_object *row = append_object(rows);

		put_string(row, "side", role == CLIENT ? "client" : "server");
		put_string(row, "session", session);
		put_string(row, "path", paths.item[i]);
		if (reset)
			result = result ?: write_attribute(dir, "reset_all", "1");
		else
			read_counters(row, dir);
	}
	return result;
}

static void print_paths(struct json_object *stats)
{
	struct libscols_table *table = table_create(COLUMNS);
	struct json_object *row;

	for (size_t i = 0; (row = get_item(stats, "paths", i)); i++)
		table_add_row(table, nullptr,
			      format_string("%s\t%s\t%s\t%s\t%s\t%s\t%s\t%s\t%s\t%s",
					    get_string(row, "session"),
					    strip_ip_prefixes(get_string(row, "path")),
					    get_string(row, "reads"),
					    format_size(get_number(row, "read_bytes")),
					    get_string(row, "writes"),
					    format_size(get_number(row, "write_bytes")),
					    get_string(row, "inflight"), get_string(row, "errors"),
					    get_string(row, "failovers"),
					    get_string(row, "reconnects")));
	table_print_and_free(table);
}

static int read_or_reset_export(struct json_object *exports, const char *name, bool reset)
{
	const char *dir = format_string("%s/stats", get_export_dir(name));
	struct json_object *export;

	if (!has_attribute(dir, "since_reset"))
		return 0;
	if (reset)
		return write_attribute(dir, "reset_all", "1");
	export = append_object(exports);
	put_string(export, "name", name);
	put_export_counters(export, name, "since_reset");
	return 0;
}

/* For an export or a client. */
static const char *format_export_row(const char *name, struct json_object *object)
{
	struct json_object *counters = get_member(object, "since_reset");

	return format_string("%s\t%s\t%s\t%s\t%s\t%s\t%s\t%s\t%s\t%s", name,
			     get_string(counters, "reads"),
			     format_size(get_number(counters, "read_bytes")),
			     get_string(counters, "writes"),
			     format_size(get_number(counters, "write_bytes")),
			     get_string(counters, "other_ops"), get_string(counters, "inflight"),
			     get_string(counters, "errors"),
			     format_latency_cells((struct interval){ .after = counters }),
			     get_string(object, "state"));
}

static void print_exports(struct json_object *stats)
{
	struct libscols_table *table = table_create(EXPORT_COLUMNS);
	struct json_object *export, *client;

	for (size_t i = 0; (export = get_item(stats, "exports", i)); i++) {
		struct libscols_line *line =
			table_add_row(table, nullptr,
				      format_export_row(get_string(export, "name"), export));

		for (size_t n = 0; (client = get_item(export, "client_stats", n)); n++)
			table_add_row(table, line,
				      format_export_row(format_client_name(client), client));
	}
	table_print_and_free(table);
}

static void print_tables(struct json_object *stats, bool has_filter)
{
	struct json_object *counters = get_member(get_item(stats, "exports", 0), "since_reset");

	print_exports(stats);
	if (has_filter && get_number(counters, "latency_count")) {
		putchar('\n');
		print_histogram(counters);
	}
	if (counters && get_item(stats, "paths", 0))
		putchar('\n');
	print_paths(stats);
}

/* Returns the export named @filter, or all exports if it is NULL. */
static struct list select_exports(const char *filter)
{
	if (!filter)
		return list_exports();
	return make_list(validate_export_name(filter) && file_exists(get_export_dir(filter)) ?
			 filter : nullptr);
}

int cmd_stats(struct list arguments, struct settings *options)
{
	const char *filter = arguments.count ? arguments.item[0] : nullptr;
	struct list selected = filter ? find_sessions(filter) : (struct list){};
	struct json_object *stats = json_object_new_object(), *rows = put_array(stats, "paths");
	struct json_object *export_rows = put_array(stats, "exports");
	struct list exports = select_exports(filter);
	bool reset = settings_is_enabled(options, OPT_RESET), found = !filter || exports.count;
	int result = 0;

	if (filter && exports.count && !has_attribute(get_export_dir(filter), "stats"))
		result = log_error(EOPNOTSUPP, "the loaded trs_server has no counters for %s; %s",
				   filter, "see trsctl doctor");
	for (size_t i = 0; i < exports.count && !result; i++)
		result = read_or_reset_export(export_rows, exports.item[i], reset);
	for (enum role role = CLIENT; role <= SERVER; role++) {
		struct list sessions = list_sessions(role);

		for (size_t i = 0; i < sessions.count && !result; i++) {
			if (filter && !strings_equal(filter, sessions.item[i]) &&
			    !list_contains(selected, sessions.item[i]))
				continue;
			found = true;
			result = read_or_reset_session(rows, role, sessions.item[i], reset);
		}
	}
	if (!found)
		result = log_error(ENOENT, "session or export %s does not exist; see trsctl status",
				   filter);
	else if (!result && !reset && settings_is_enabled(options, OPT_JSON))
		print_json(stats);
	else if (!result && !reset)
		print_tables(stats, filter);
	json_object_put(stats);
	return result;
}
