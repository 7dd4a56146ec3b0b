// SPDX-License-Identifier: GPL-2.0-or-later
/* Differences of counters, and the text of an export's latencies and limits. */
#include <stdlib.h>

#include "driver/counters.h"
#include "output/table.h"
#include "output/usage.h"

/* A counter that decreased belongs to an object that was recreated. */
int64_t get_counter_delta(struct interval interval, const char *name)
{
	int64_t from = get_number(interval.before, name), to = get_number(interval.after, name);

	return to >= from ? to - from : to;
}

int64_t count_requests(struct interval interval)
{
	return get_counter_delta(interval, "reads") + get_counter_delta(interval, "writes") +
	       get_counter_delta(interval, "other_ops");
}

/* Returns the names of the cumulative buckets, in ascending order. The last has no bound. */
static struct list list_buckets(struct json_object *counters)
{
	struct list names = list_member_names(counters), buckets = {};

	for (size_t i = 0; i < names.count; i++)
		if (skip_prefix(names.item[i], LATENCY_BUCKET_PREFIX))
			list_add(&buckets, names.item[i]);
	if (buckets.count)
		list_add(&buckets, "latency_count");
	return buckets;
}

static const char *format_bucket(struct list buckets, size_t index)
{
	bool is_last = index + 1 == buckets.count;
	const char *bound_us = skip_prefix(buckets.item[index - is_last], LATENCY_BUCKET_PREFIX);

	return format_string("%s%s", is_last ? ">" : "<=", format_latency(atoll(bound_us) * 1000));
}

/* Returns the cells of LATENCY_COLUMNS. */
const char *format_latency_cells(struct interval interval)
{
	int64_t count = get_counter_delta(interval, "latency_count");
	struct list buckets = list_buckets(interval.after);
	size_t index = 0;

	if (!count || !buckets.count)
		return "-\t-";
	while (index + 1 < buckets.count &&
	       get_counter_delta(interval, buckets.item[index]) < count - count / 100)
		index++;
	return format_string("%s\t%s",
			     format_latency(get_counter_delta(interval, "latency_sum_ns") / count),
			     format_bucket(buckets, index));
}

/* Prints the buckets that are not empty. */
void print_histogram(struct json_object *counters)
{
	struct libscols_table *table = table_create("LATENCY> REQUESTS> CUMULATIVE>");
	double total_count = get_number(counters, "latency_count");
	struct list buckets = list_buckets(counters);
	long long previous_count = 0;

	for (size_t i = 0; i < buckets.count; i++) {
		long long count = get_number(counters, buckets.item[i]);

		if (count > previous_count)
			table_add_row(table, nullptr,
				      format_string("%s\t%lld\t%.1f%%", format_bucket(buckets, i),
						    count - previous_count,
						    100 * (count / total_count)));
		previous_count = count;
	}
	table_print_and_free(table);
}

/* A default session name starts with the host name, so it is not repeated. */
const char *format_client_name(struct json_object *client)
{
	const char *hostname = get_string(client, "hostname");
	const char *session = get_string(client, "session");

	return skip_prefix(session, format_string("%.*s@", (int)strcspn(hostname, "."), hostname)) ?
	       session : format_string("%s (%s)", hostname, session);
}

/* For an export or a disk. Each limit is preceded by a comma. */
const char *format_limits(struct json_object *object)
{
	int64_t max_bandwidth = get_number(object, "max_bandwidth");

	return format_string("%s%s",
			     get_number(object, "max_iops") ?
			     format_string(", max %s IOPS", get_string(object, "max_iops")) : "",
			     max_bandwidth ?
			     format_string(", max %s/s", format_size(max_bandwidth)) : "");
}
