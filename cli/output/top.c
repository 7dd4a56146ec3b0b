// SPDX-License-Identifier: GPL-2.0-or-later
/* The top command: rates computed from the difference between two snapshots. */
#include <stdio.h>
#include <stdlib.h>
#include <sys/ioctl.h>
#include <time.h>
#include <unistd.h>

#include "commands/command.h"
#include "driver/snapshot.h"
#include "mirror/report.h"
#include "output/table.h"
#include "output/top_exports.h"
#include "output/usage.h"
#include "util/address.h"

#define COLUMNS "SESSION PATH HEALTH READS/s> READ/s> WRITES/s> WRITTEN/s> INFLIGHT> LATENCY> " \
		"TRANSPORT PRIORITY> DIGEST-ERRORS>"
#define CLEAR_SCREEN "\033[H\033[J"

struct sample {
	struct json_object *paths;	/* keyed by role, session and path name */
	struct json_object *exports;
	double time;
};

static struct sample collect_sample(void)
{
	struct json_object *snapshot = create_path_snapshot(), *paths = json_object_new_object();
	struct json_object *exports = collect_export_sample(), *session, *path;
	struct timespec now;

	clock_gettime(CLOCK_MONOTONIC, &now);
	for (enum role role = CLIENT; role <= SERVER; role++) {
		for (size_t i = 0; (session = get_item(snapshot, get_sessions_key(role), i)); i++) {
			for (size_t n = 0; (path = get_item(session, "paths", n)); n++) {
				const char *name = get_string(session, "name");

				put_string(path, "session", name);
				put_bool(path, "tls", get_number(session, "tls"));
				json_object_object_add(paths,
						       format_string("%d/%s/%s", role, name,
								     get_string(path, "name")),
						       json_object_get(path));
			}
		}
	}
	json_object_put(snapshot);
	return (struct sample){ paths, exports, now.tv_sec + now.tv_nsec / 1e9 };
}

struct row {
	struct json_object *path;
	size_t index;
	double reads, read_bytes, writes, write_bytes;
};

static int compare_rate_descending(const void *a, const void *b)
{
	const struct row *first = a, *second = b;
	double difference = second->reads + second->writes - first->reads - first->writes;

	if (difference)
		return difference > 0 ? 1 : -1;
	return first->index > second->index ? 1 : -1;
}

static const char *format_row(const struct row *row)
{
	struct json_object *path = row->path;

	return format_string("%s\t%s\t%s\t%.0f\t%s\t%.0f\t%s\t%s\t%s\t%s%s\t%s\t%s",
			     get_string(path, "session"),
			     strip_ip_prefixes(get_string(path, "name")),
			     get_string(path, "health"), row->reads, format_size(row->read_bytes),
			     row->writes, format_size(row->write_bytes),
			     get_string(get_member(path, "totals"), "inflight"),
			     format_latency(get_number(path, "latency_ns")),
			     get_string(path, "transport"), get_number(path, "tls") ? "+tls" : "",
			     get_string(path, "priority"), get_string(path, "digest_errors"));
}

/* If there are more than @max_rows paths, prints those with the highest request rates. */
static void print_path_rates(struct sample before, struct sample after, size_t max_rows)
{
	struct libscols_table *table = table_create(COLUMNS);
	struct list keys = list_member_names(after.paths);
	struct row *rows = arena_alloc(keys.count * sizeof(*rows));
	double seconds = after.time - before.time;

	for (size_t i = 0; i < keys.count; i++) {
		struct json_object *from = get_member(before.paths, keys.item[i]);
		struct json_object *to = get_member(after.paths, keys.item[i]);
		struct interval interval = { get_member(from, "totals"), get_member(to, "totals") };

		rows[i] = (struct row){ to,
					i,
					get_counter_delta(interval, "reads") / seconds,
					get_counter_delta(interval, "read_bytes") / seconds,
					get_counter_delta(interval, "writes") / seconds,
					get_counter_delta(interval, "write_bytes") / seconds };
	}
	if (keys.count > max_rows)
		qsort(rows, keys.count, sizeof(*rows), compare_rate_descending);
	for (size_t i = 0; i < keys.count && i < max_rows; i++)
		table_add_row(table, nullptr, format_row(&rows[i]));
	table_print_and_free(table);
	if (keys.count > max_rows)
		printf("and %zu more paths", keys.count - max_rows);
	puts(keys.count ? "" : "There are no paths.");
}

/* The exports get up to two thirds of the screen. */
static void print_rates(struct sample before, struct sample after, size_t max_rows)
{
	max_rows -= print_export_rates(before.exports, after.exports, after.time - before.time,
				       max_rows < 3 ? 0 : max_rows / 3 * 2 - 2);
	print_path_rates(before, after, max_rows);
}

static void free_sample(struct sample sample)
{
	json_object_put(sample.paths);
	json_object_put(sample.exports);
}

static size_t prepare_screen(void)
{
	struct winsize screen;

	if (ioctl(STDOUT_FILENO, TIOCGWINSZ, &screen) || screen.ws_row < 4)
		return SIZE_MAX;
	fputs(CLEAR_SCREEN, stdout);
	return screen.ws_row - 3;
}

int cmd_top(struct list, struct settings *options)
{
	int interval = atoi(settings_get(options, OPT_INTERVAL) ?: "1");
	long remaining_updates = atoi(settings_get(options, OPT_COUNT) ?: "-1");
	struct sample before = collect_sample();

	while (remaining_updates-- && !fflush(stdout)) {
		void *mark = arena_alloc(1);
		struct sample after;
		size_t max_rows;

		sleep(interval);
		after = collect_sample();
		max_rows = prepare_screen();
		print_rates(before, after, max_rows - print_mirror_summary(max_rows / 2));
		free_sample(before);
		before = after;
		arena_release(mark);
	}
	free_sample(before);
	return 0;
}
