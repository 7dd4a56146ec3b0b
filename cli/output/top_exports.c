// SPDX-License-Identifier: GPL-2.0-or-later
/* The part of the top command that shows exports and their clients, the busiest first. */
#include <stdio.h>
#include <stdlib.h>

#include "driver/counters.h"
#include "driver/sysfs.h"
#include "output/table.h"
#include "output/top_exports.h"
#include "output/usage.h"

#define COLUMNS "EXPORT+ READS/s> READ/s> WRITES/s> WRITTEN/s> OTHER/s> ERRORS/s> INFLIGHT> " \
		LATENCY_COLUMNS " LIMIT>"

/* An export or a client, in two samples. */
struct row {
	struct json_object *before, *after;
	size_t index;
	int64_t request_count;
};

/* Returns the exports by name. Each has "clients", by host ID and session name. */
struct json_object *collect_export_sample(void)
{
	struct json_object *exports = json_object_new_object();
	struct list names = list_exports();

	for (size_t i = 0; i < names.count; i++) {
		struct json_object *export = put_object(exports, names.item[i]), *client;
		struct json_object *clients = put_object(export, "clients");
		void *mark = arena_alloc(1);

		put_string(export, "name", names.item[i]);
		put_export_counters(export, names.item[i], "totals");
		for (size_t n = 0; (client = get_item(export, "client_stats", n)); n++) {
			put_string(client, "name", format_client_name(client));
			json_object_object_add(clients,
					       format_string("%s/%s", get_string(client, "host_id"),
							     get_string(client, "session")),
					       json_object_get(client));
		}
		if (!get_member(export, "totals"))
			json_object_object_del(exports, names.item[i]);
		arena_release(mark);
	}
	return exports;
}

static struct interval get_interval(const struct row *row)
{
	return (struct interval){ get_member(row->before, "totals"),
				  get_member(row->after, "totals") };
}

static int compare_rows(const void *a, const void *b)
{
	const struct row *first = a, *second = b;

	if (first->request_count != second->request_count)
		return first->request_count < second->request_count ? 1 : -1;
	return first->index > second->index ? 1 : -1;
}

/* Returns a row for each member of @after. */
static struct row *sort_rows(struct json_object *before, struct json_object *after, size_t *count)
{
	struct list keys = list_member_names(after);
	struct row *rows = arena_alloc(keys.count * sizeof(*rows));

	for (size_t i = 0; i < keys.count; i++) {
		rows[i] = (struct row){ get_member(before, keys.item[i]),
					get_member(after, keys.item[i]), .index = i };
		rows[i].request_count = count_requests(get_interval(&rows[i]));
	}
	qsort(rows, keys.count, sizeof(*rows), compare_rows);
	*count = keys.count;
	return rows;
}

/* The share of the limit that is nearer. */
static const char *format_limit_usage(const struct row *row, struct json_object *export,
				      double seconds)
{
	double max_iops = get_number(export, "max_iops");
	double max_bandwidth = get_number(export, "max_bandwidth");
	double iops_usage = max_iops ? row->request_count / max_iops : 0;
	double bytes = get_counter_delta(get_interval(row), "read_bytes") +
		       get_counter_delta(get_interval(row), "write_bytes");
	double bandwidth_usage = max_bandwidth ? bytes / max_bandwidth : 0;

	if (!max_iops && !max_bandwidth)
		return "-";
	return format_string("%.0f%%", 100 / seconds *
			     (iops_usage > bandwidth_usage ? iops_usage : bandwidth_usage));
}

static const char *format_row(const struct row *row, struct json_object *export, double seconds)
{
	struct interval interval = get_interval(row);

	return format_string("%s\t%.0f\t%s\t%.0f\t%s\t%.0f\t%.0f\t%s\t%s\t%s",
			     get_string(row->after, "name"),
			     get_counter_delta(interval, "reads") / seconds,
			     format_size(get_counter_delta(interval, "read_bytes") / seconds),
			     get_counter_delta(interval, "writes") / seconds,
			     format_size(get_counter_delta(interval, "write_bytes") / seconds),
			     get_counter_delta(interval, "other_ops") / seconds,
			     get_counter_delta(interval, "errors") / seconds,
			     get_string(interval.after, "inflight"), format_latency_cells(interval),
			     format_limit_usage(row, export, seconds));
}

static void add_export(struct libscols_table *table, const struct row *export, double seconds,
		       size_t max_rows)
{
	struct libscols_line *line = table_add_row(table, nullptr,
						   format_row(export, export->after, seconds));
	size_t count;
	struct row *clients = sort_rows(get_member(export->before, "clients"),
					get_member(export->after, "clients"), &count);

	for (size_t i = 0; i < count && scols_table_get_nlines(table) < max_rows; i++)
		if (clients[i].request_count ||
		    strings_equal(get_string(clients[i].after, "state"), "connected"))
			table_add_row(table, line, format_row(&clients[i], export->after, seconds));
}

/* Prints a table of at most @max_rows rows, and returns the number of lines that it took. */
size_t print_export_rates(struct json_object *before, struct json_object *after, double seconds,
			  size_t max_rows)
{
	size_t export_count, shown_count = 0, row_count;
	struct row *exports = sort_rows(before, after, &export_count);
	struct libscols_table *table;

	if (!export_count || !max_rows)
		return 0;
	table = table_create(COLUMNS);
	while (shown_count < export_count && scols_table_get_nlines(table) < max_rows)
		add_export(table, &exports[shown_count++], seconds, max_rows);
	row_count = scols_table_get_nlines(table);
	table_print_and_free(table);
	if (shown_count < export_count)
		printf("and %zu more exports", export_count - shown_count);
	putchar('\n');
	return row_count + 2;
}
