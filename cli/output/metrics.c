// SPDX-License-Identifier: GPL-2.0-or-later
/* The metrics command: a snapshot as Prometheus text, with each metric's samples contiguous. */
#include <stdio.h>
#include <stdlib.h>

#include "commands/command.h"
#include "driver/counters.h"
#include "driver/disk.h"
#include "driver/reservation.h"
#include "driver/snapshot.h"
#include "mirror/health.h"

/* Output lines, keyed by metric name. */
static struct json_object *metrics;

static const char *const total_help[][2] = {
	{ "reads", "Read requests" },
	{ "read_bytes", "Bytes read" },
	{ "writes", "Write requests" },
	{ "write_bytes", "Bytes written" },
	{ "other_ops", "Flushes, discards, erases and write-zeroes" },
	{ "errors", "Requests completed with an error" },
	{ "digest_errors", "Payloads whose CRC32C did not match" },
	{ "failovers", "Requests that failed over from this path to another" },
	{ "retries", "Retried requests sent on this path" },
	{ "fences", "Fence commands sent on this path" },
	{ "reconnects", "Successful reconnects" },
	{ "reconnect_failures", "Failed reconnects" },
	{ "credit_stalls", "Waits for a credit" },
	{ "send_queue_stalls", "Waits for send-queue space" },
	{ "registrations", "Memory registrations" },
	{ "polled", "Requests completed on a polled queue" },
	{ "inflight", "Requests in flight" },
};

static const char *format_label(const char *name, const char *value)
{
	char *escaped = arena_alloc(2 * strlen(value) + 1), *end = escaped;

	for (; *value; value++) {
		if (*value == '"' || *value == '\\')
			*end++ = '\\';
		*end++ = *value;
	}
	return format_string("%s=\"%s\"", name, escaped);
}

/* Returns one label for each member of @object that @names lists. */
static const char *format_labels(struct json_object *object, const char *names)
{
	struct list labels = split_string(names, " ");

	for (size_t i = 0; i < labels.count; i++)
		labels.item[i] = format_label(labels.item[i], get_string(object, labels.item[i]));
	return join_strings(labels, ",");
}

static void add_line(struct json_object *lines, const char *line)
{
	json_object_array_add(lines, json_object_new_string(line));
}

static struct json_object *get_metric_lines(const char *name, const char *help, const char *type)
{
	struct json_object *lines = get_member(metrics, name);

	if (!lines) {
		lines = put_array(metrics, name);
		add_line(lines, format_string("# HELP trs_%s %s.", name, help));
		add_line(lines, format_string("# TYPE trs_%s %s", name, type));
	}
	return lines;
}

static void add_sample(const char *name, const char *help, const char *labels, double value)
{
	const char *type = strings_equal(strrchr(name, '_'), "_total") ? "counter" : "gauge";

	add_line(get_metric_lines(name, help, type),
		 format_string("trs_%s%s %.16g", name, *labels ? format_string("{%s}", labels) : "",
			       value));
}

/* Adds one sample for each of the possible @values of @member, so that the series are constant. */
static void add_state_samples(const char *name, const char *help, const char *labels,
			      struct json_object *object, const char *member, const char *values)
{
	struct list states = split_string(values, " ");

	for (size_t i = 0; i < states.count; i++)
		add_sample(name, help,
			   format_string("%s,%s", labels, format_label(member, states.item[i])),
			   strings_equal(get_string(object, member), states.item[i]));
}

static const char *get_total_help(const char *name)
{
	for (size_t i = 0; i < ARRAY_SIZE(total_help); i++)
		if (strings_equal(name, total_help[i][0]))
			return total_help[i][1];
	return format_string("The path's %s", join_strings(split_string(name, "_"), " "));
}

static void add_histogram(const char *name, const char *labels, struct json_object *totals)
{
	struct json_object *lines =
		get_metric_lines(name, "Time from a request's arrival to its success", "histogram");
	const char *count = get_string(totals, "latency_count");
	struct list names = list_member_names(totals);

	for (size_t i = 0; i < names.count; i++) {
		const char *bound_us = skip_prefix(names.item[i], LATENCY_BUCKET_PREFIX);

		if (bound_us)
			add_line(lines, format_string("trs_%s_bucket{%s,le=\"%.7g\"} %s", name,
						      labels, atoll(bound_us) / 1e6,
						      get_string(totals, names.item[i])));
	}
	add_line(lines, format_string("trs_%s_bucket{%s,le=\"+Inf\"} %s", name, labels, count));
	add_line(lines, format_string("trs_%s_sum{%s} %.9f", name, labels,
				      get_number(totals, "latency_sum_ns") / 1e9));
	add_line(lines, format_string("trs_%s_count{%s} %s", name, labels, count));
}

static void add_totals(const char *prefix, const char *labels, struct json_object *totals)
{
	struct list names = list_member_names(totals);

	for (size_t i = 0; i < names.count; i++)
		if (!skip_prefix(names.item[i], "latency_"))
			add_sample(format_string("%s_%s%s", prefix, names.item[i],
						 strings_equal(names.item[i], "inflight") ?
						 "" : "_total"),
				   get_total_help(names.item[i]), labels,
				   get_number(totals, names.item[i]));
	if (get_member(totals, "latency_count"))
		add_histogram(format_string("%s_latency_seconds", prefix), labels, totals);
}

/* For an export or a disk. Adds nothing if the loaded module has no limits. */
static void add_limits(const char *prefix, const char *labels, struct json_object *object)
{
	if (!get_member(object, "max_iops"))
		return;
	add_sample(format_string("%s_max_iops", prefix),
		   "The export's limit in requests per second, or 0", labels,
		   get_number(object, "max_iops"));
	add_sample(format_string("%s_max_bandwidth_bytes", prefix),
		   "The export's limit in bytes per second, or 0", labels,
		   get_number(object, "max_bandwidth"));
	add_sample(format_string("%s_throttled_requests", prefix),
		   "Requests that wait on this host for the export's limits", labels,
		   get_number(object, "throttled_requests"));
}

static void add_path(const char *role, const char *session, struct json_object *path)
{
	const char *labels = format_string("%s,%s", session,
					   format_label("path", get_string(path, "name")));

	add_totals(format_string("%s_path", role), labels, get_member(path, "totals"));
	add_sample(format_string("%s_path_info", role), "A path",
		   format_string("%s,%s", labels, format_labels(path, "transport")), 1);
	if (!get_member(path, "state"))
		return;
	if (get_member(path, "priority"))
		add_sample("client_path_priority", "The path's priority", labels,
			   get_number(path, "priority"));
	add_sample("client_path_up", "Whether the path is connected", labels,
		   strings_equal(get_string(path, "state"), "connected"));
	add_state_samples("client_path_health", "The path's health state",
			  labels, path, "health", "ok standby slow benched quiet down stopped");
	add_sample("client_path_latency_seconds", "Smoothed round-trip time", labels,
		   get_number(path, "latency_ns") / 1e9);
}

static void add_disk(const char *session, struct json_object *disk)
{
	const char *labels = format_string("%s,%s", session, format_labels(disk, "export device"));

	add_sample("client_disk_info", "A mapped disk",
		   format_string("%s,%s", labels, format_labels(disk, "uuid access_mode")), 1);
	add_state_samples("client_disk_state", "Whether I/O runs (open), blocks (closed) or fails",
			  labels, disk, "state", "open closed failed");
	add_state_samples("client_disk_error_code", "The cause of a disk's failure", labels, disk,
			  "error_code", DISK_ERROR_CODES);
	add_state_samples("client_disk_reservation", "The effect of a reservation on this host",
			  labels, disk, "reservation", DISK_RESERVATION_STATES);
	add_sample("client_disk_size_bytes", "The disk's size", labels, get_number(disk, "size"));
	add_sample("client_disk_no_path_timeout_seconds",
		   "How long the disk's I/O waits for a path, or -1 for no limit", labels,
		   get_number(disk, "no_path_timeout"));
	add_limits("client_disk", labels, disk);
	add_sample("client_disk_denied_paths", "Connected paths that the export denies", labels,
		   get_list(disk, "denied_paths").count);
	add_sample("client_disk_read_only", "Whether the disk is read-only", labels,
		   get_number(disk, "read_only"));
	add_sample("client_disk_data_loss", "Whether the export may have lost acknowledged writes",
		   labels, get_number(disk, "data_loss"));
}

static void add_session(enum role role, struct json_object *session)
{
	const char *labels = format_label("session", get_string(session, "name"));
	const char *details = role == CLIENT ? "dialect policy" : "dialect hostname";
	const char *prefix = role == CLIENT ? "client" : "server";
	struct json_object *item;
	void *mark;

	add_sample(format_string("%s_session_info", prefix), "A session",
		   format_string("%s,%s", labels, format_labels(session, details)), 1);
	add_sample(format_string("%s_session_tls", prefix), "Whether the session uses TLS", labels,
		   get_number(session, "tls"));
	if (get_member(session, "lost_path_count"))
		add_sample("server_session_lost_paths", "Paths that the client reports as lost",
			   labels, get_number(session, "lost_path_count"));
	for (size_t i = 0; (item = get_item(session, "paths", i)); i++) {
		mark = arena_alloc(1);
		add_path(prefix, labels, item);
		arena_release(mark);
	}
	for (size_t i = 0; (item = get_item(session, "disks", i)); i++) {
		mark = arena_alloc(1);
		add_disk(labels, item);
		arena_release(mark);
	}
}

static void add_reservation_samples(const char *labels, struct json_object *reservation)
{
	struct json_object *host;
	size_t host_count;

	add_sample("server_export_reserved", "Whether the export has a persistent reservation",
		   labels, !strings_equal(get_string(reservation, "type"), "none"));
	add_sample("server_export_reservation_conflicts_total",
		   "I/O requests that a reservation rejected", labels,
		   get_number(reservation, "conflicts"));
	for (host_count = 0; (host = get_item(reservation, "registrants", host_count));
	     host_count++) {
		const char *host_labels = format_string("%s,%s", labels,
							format_labels(host, "host_id key"));

		add_sample("server_export_registrant_info", "A registered reservation key",
			   host_labels, 1);
		if (get_number(host, "holder"))
			add_sample("server_export_reservation_info", "A holder of the reservation",
				   format_string("%s,%s", host_labels,
						 format_labels(reservation, "type")), 1);
	}
	add_sample("server_export_registrants", "Hosts that have a reservation key", labels,
		   host_count);
}

static void add_export(struct json_object *export)
{
	const char *labels = format_label("export", get_string(export, "name"));
	const char *state = get_string(export, "state");
	int connected_clients = 0, disconnected_writers = 0, writer_count = 0;
	struct json_object *client;

	for (size_t i = 0; (client = get_item(export, "clients", i)); i++) {
		writer_count += !strings_equal(get_string(client, "access_mode"), "ro");
		if (strings_equal(get_string(client, "state"), "connected"))
			connected_clients++;
		else if (!strings_equal(get_string(client, "access_mode"), "ro"))
			disconnected_writers++;
	}
	add_sample("server_export_info", "An export",
		   format_string("%s,%s", labels, format_labels(export, "device uuid access_mode")),
		   1);
	add_sample("server_export_up", "Whether the backing device is present", labels,
		   strings_equal(state, "ok") || strings_equal(state, "read-only"));
	add_sample("server_export_file", "Whether the export is of an image file", labels,
		   strings_equal(get_string(export, "backend"), "file"));
	add_sample("server_export_shared", "Whether the export admits shared writers", labels,
		   get_number(export, "shared"));
	add_sample("server_export_writers", "Writers of the export, connected or not", labels,
		   writer_count);
	add_sample("server_export_tcp", "Whether the export accepts TCP", labels,
		   get_number(export, "tcp"));
	add_sample("server_export_tls", "Whether the export requires TLS", labels,
		   get_number(export, "tls"));
	add_sample("server_export_device_read_only",
		   "Whether the device of an rw export is read-only", labels,
		   strings_equal(state, "read-only"));
	add_sample("server_export_data_loss",
		   "Whether the export may have lost acknowledged writes", labels,
		   get_number(export, "data_loss"));
	add_sample("server_export_revoked_hosts", "Hosts that were revoked and not readmitted",
		   labels, get_list(export, "revoked").count);
	add_sample("server_export_size_bytes", "The export's size", labels,
		   get_number(export, "size"));
	add_limits("server_export", labels, export);
	add_totals("server_export", labels, get_member(export, "totals"));
	for (size_t i = 0; (client = get_item(export, "client_stats", i)); i++)
		add_totals("server_export_client",
			   format_string("%s,%s", labels,
					 format_labels(client, "host_id hostname session")),
			   get_member(client, "totals"));
	add_sample("server_export_clients", "Connected clients that have the export open", labels,
		   connected_clients);
	add_sample("server_export_writers_away", "Registered writers that are not connected",
		   labels, disconnected_writers);
	add_reservation_samples(labels, get_member(export, "reservation"));
}

static void add_mirror(struct json_object *mirror)
{
	const char *labels = format_label("mirror", get_string(mirror, "name"));
	struct json_object *leg;

	add_state_samples("mirror_state", "The mirror's state", labels, mirror, "state",
			  MIRROR_STATES);
	add_sample("mirror_sync_ratio", "Progress of the resynchronisation; 1 if healthy", labels,
		   get_number(mirror, "sync_percent") / 100.0);
	add_sample("mirror_size_bytes", "The mirror's size", labels, get_number(mirror, "size"));
	for (size_t i = 0; (leg = get_item(mirror, "legs", i)); i++)
		add_state_samples("mirror_leg_state", "The leg's state",
				  format_string("%s,%s", labels, format_labels(leg, "leg")), leg,
				  "state", LEG_STATES);
}

static void add_selftest(struct json_object *selftest)
{
	const char *labels = format_labels(selftest, "kernel");

	add_state_samples("selftest_result",
			  "The result for the modules that are installed for a kernel", labels,
			  selftest, "result", "pass fail pending skipped stale none");
	if (strings_equal(get_string(selftest, "result"), "none"))
		return;
	add_sample("selftest_timestamp_seconds",
		   "When the result was recorded, and for which build",
		   format_labels(selftest, "kernel version srcversion where"),
		   get_number(selftest, "time"));
	add_sample("selftest_other_build_loaded",
		   "Whether the loaded modules are not the tested ones", labels,
		   get_number(selftest, "other_build_loaded"));
}

int cmd_metrics(struct list, struct settings *)
{
	struct json_object *snapshot = create_full_snapshot(), *item;
	struct list names;

	metrics = json_object_new_object();
	add_sample("build_info", "The version of trsctl", format_labels(snapshot, "version"), 1);
	add_sample("problems", "Problems that trsctl status lists", "",
		   get_list(snapshot, "problems").count);
	for (enum role role = CLIENT; role <= SERVER; role++)
		for (size_t i = 0; (item = get_item(snapshot, get_sessions_key(role), i)); i++)
			add_session(role, item);
	for (size_t i = 0; (item = get_item(snapshot, "listen", i)); i++)
		add_sample("server_listen_info", "An address that the server is restricted to",
			   format_label("address", json_object_get_string(item)), 1);
	for (size_t i = 0; (item = get_item(snapshot, "exports", i)); i++) {
		void *mark = arena_alloc(1);

		add_export(item);
		arena_release(mark);
	}
	for (size_t i = 0; (item = get_item(snapshot, "mirrors", i)); i++)
		add_mirror(item);
	for (size_t i = 0; (item = get_item(snapshot, "selftests", i)); i++)
		add_selftest(item);
	names = list_member_names(metrics);
	for (size_t i = 0; i < names.count; i++)
		for (size_t n = 0; (item = get_item(metrics, names.item[i], n)); n++)
			puts(json_object_get_string(item));
	json_object_put(metrics);
	json_object_put(snapshot);
	return 0;
}
