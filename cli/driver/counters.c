// SPDX-License-Identifier: GPL-2.0-or-later
/* Files of counters, which have a name and a value on each line. */
#include <stdlib.h>

#include "driver/counters.h"
#include "driver/sysfs.h"
#include "util/file.h"

/* Adds the member @name, with the counters in @dir/@file. */
void put_counters(struct json_object *object, const char *name, const char *dir, const char *file)
{
	void *mark = arena_alloc(1);
	struct list fields = split_string(read_attribute(dir, file), "\n ");
	struct json_object *counters = put_object(object, name);

	for (size_t i = 0; i + 1 < fields.count; i += 2)
		if (!fields.item[i]
				[strspn(fields.item[i], "abcdefghijklmnopqrstuvwxyz0123456789_")])
			put_number(counters, fields.item[i], atoll(fields.item[i + 1]));
	arena_release(mark);
}

static void add_client(struct json_object *clients, const char *dir, const char *file)
{
	static const char *const columns[] = { "host_id", "hostname", "session", "state" };
	struct list fields = split_string(read_attribute(dir, "client"), " ");
	struct json_object *client;

	if (fields.count < ARRAY_SIZE(columns))
		return;	/* the client was evicted concurrently */
	client = append_object(clients);
	for (size_t i = 0; i < ARRAY_SIZE(columns); i++)
		put_string(client, columns[i], fields.item[i]);
	put_counters(client, file, dir, file);
}

/*
 * Adds the export's limits, the counters of its @file ("totals" or "since_reset") under that name,
 * and its clients with theirs. Adds nothing if the loaded trs_server has no counters.
 */
void put_export_counters(struct json_object *export, const char *name, const char *file)
{
	static const char *const numbers[] = { "max_iops", "max_bandwidth", "throttled_requests" };
	const char *dir = get_export_dir(name), *stats_dir = format_string("%s/stats", dir);
	struct list clients = list_directory(format_string("%s/clients", stats_dir));
	struct json_object *array;

	if (!has_attribute(stats_dir, file))
		return;
	for (size_t i = 0; i < ARRAY_SIZE(numbers); i++)
		put_number(export, numbers[i], atoll(read_attribute(dir, numbers[i])));
	put_counters(export, file, stats_dir, file);
	array = put_array(export, "client_stats");
	for (size_t i = 0; i < clients.count; i++)
		add_client(array, format_string("%s/clients/%s", stats_dir, clients.item[i]), file);
}
