// SPDX-License-Identifier: GPL-2.0-or-later
/* The list command: the exports that a server lets this host open. */
#include <stdio.h>
#include <stdlib.h>

#include "commands/command.h"
#include "commands/key.h"
#include "commands/map_options.h"
#include "commands/session.h"
#include "config/config.h"
#include "driver/discover.h"
#include "driver/module.h"
#include "driver/snapshot.h"
#include "driver/tls.h"
#include "output/table.h"
#include "util/log.h"

/* The columns of a line of list_exports. */
enum { FIELD_NAME, FIELD_SIZE, FIELD_UUID, FIELD_MODE, FIELD_HAS_WRITER, FIELD_COUNT };

static int find_paths(const struct settings *options, struct list *paths)
{
	struct discovery request = {
		.servers = settings_get(options, OPT_SERVER),
		.transport = settings_is_enabled(options, OPT_TLS) ?
			     "tcp" : settings_get(options, OPT_TRANSPORT) ?: "any",
		.ports = get_server_ports(nullptr, options),
	};

	*paths = settings_get_all(options, OPT_PATH);
	return paths->count ? 0 : discover_paths(&request, paths);
}

static int fetch_lines(const struct settings *options, struct list paths, struct list *lines)
{
	size_t path_count = 0;
	const char *request = append_path_options(format_session_options(options), paths,
						  &path_count);

	if (!has_attribute(get_control_dir(CLIENT), "list_exports"))
		return log_error(EOPNOTSUPP, "the loaded trs_client has no \"list_exports\" %s",
				 "attribute; see trsctl doctor");
	if (path_count < paths.count)
		return log_error(EINVAL, "only %zu of the %zu paths fit in one request; %s",
				 path_count, paths.count, "select some with --path");
	return query_attribute(get_control_dir(CLIENT), "list_exports", request, lines);
}

static int compare_lines(const void *a, const void *b)
{
	return strverscmp(*(const char *const *)a, *(const char *const *)b);
}

static struct json_object *create_listing(struct list lines)
{
	struct json_object *listing = json_object_new_object(), *exports;

	put_number(listing, "format", JSON_FORMAT);
	exports = put_array(listing, "exports");
	if (lines.count)
		qsort(lines.item, lines.count, sizeof(*lines.item), compare_lines);
	for (size_t i = 0; i < lines.count; i++) {
		struct list fields = split_string(lines.item[i], " ");
		struct json_object *export;

		if (fields.count < FIELD_COUNT)
			continue;
		export = append_object(exports);
		put_string(export, "name", fields.item[FIELD_NAME]);
		put_number(export, "size", atoll(fields.item[FIELD_SIZE]));
		put_string(export, "uuid", fields.item[FIELD_UUID]);
		put_string(export, "access_mode", fields.item[FIELD_MODE]);
		put_bool(export, "has_writer", strings_equal(fields.item[FIELD_HAS_WRITER], "1"));
	}
	return listing;
}

static void print_listing(struct json_object *listing)
{
	struct libscols_table *table = table_create("NAME SIZE> UUID MODE WRITER");
	struct json_object *export;

	for (size_t i = 0; (export = get_item(listing, "exports", i)); i++)
		table_add_row(table, nullptr,
			      format_string("%s\t%s\t%s\t%s\t%s", get_string(export, "name"),
					    format_size(get_number(export, "size")),
					    get_string(export, "uuid"),
					    get_string(export, "access_mode"),
					    get_number(export, "has_writer") ? "yes" : "no"));
	if (scols_table_is_empty(table))
		log_notice("the server has no export that this host may open");
	table_print_and_free(table);
}

int cmd_list(struct list arguments, struct settings *options)
{
	struct list paths, lines = {};
	struct json_object *listing;
	const char *key;
	int result;

	select_tls_key(nullptr, options);
	key = settings_get(options, OPT_KEY);
	result = settings_parse(options, OPT_SERVER, arguments.item[0], "", nullptr) ?:
		 config_check_tls(CONFIG_MAP, options, "") ?: (key ? key_load(key) : 0) ?:
		 (settings_is_enabled(options, OPT_TLS) ? tls_prepare() : 0) ?:
		 find_paths(options, &paths) ?: driver_load(CLIENT) ?:
		 fetch_lines(options, paths, &lines);
	if (result)
		return result;
	listing = create_listing(lines);
	if (settings_is_enabled(options, OPT_JSON))
		print_json(listing);
	else
		print_listing(listing);
	json_object_put(listing);
	return 0;
}
