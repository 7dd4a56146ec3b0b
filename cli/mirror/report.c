// SPDX-License-Identifier: GPL-2.0-or-later
/* Mirrors in the snapshot, and in the output of status and top. */
#include <stdio.h>
#include <stdlib.h>

#include "config/config.h"
#include "mirror/array.h"
#include "mirror/health.h"
#include "mirror/metadata.h"
#include "mirror/report.h"
#include "mirror/service.h"
#include "util/log.h"

static void put_health(struct json_object *object, struct mirror_note health)
{
	put_string(object, "state", health.state);
	put_string(object, "reason", health.reason);
}

static void add_mirror(struct json_object *object, const struct mirror *mirror)
{
	struct mirror_note health = mirror_get_health(mirror);
	const char *name = mirror->name;
	struct json_object *legs;

	put_string(object, "name", name);
	put_string(object, "device", array_is_running(name) ? get_array_device(name) : "");
	put_string(object, "uuid", settings_get(&mirror->config, OPT_UUID) ?: "");
	put_health(object, health);
	put_number(object, "size", atoll(array_read(name, "size")) * SECTOR_SIZE);
	put_bool(object, "host_disk", settings_is_enabled(&mirror->config, OPT_HOST_DISK));
	put_bool(object, "saved", config_exists(CONFIG_MIRROR, name));
	put_number(object, "sync_percent",
		   strings_equal(health.state, "healthy") ? 100 :
		   strings_equal(health.state, "resyncing") ? array_get_sync_percent(name) : 0);
	legs = put_array(object, "legs");
	for (auto leg = mirror->legs; leg->name; leg++) {
		struct json_object *item = append_object(legs);

		put_string(item, "leg", leg->name);
		put_string(item, "device", leg->disk ? format_string("/dev/%s", leg->disk) : "");
		put_health(item, leg_get_health(mirror, leg));
	}
}

/* check_mirrors() reports the files that are invalid. */
void add_mirrors(struct json_object *snapshot)
{
	struct json_object *mirrors = put_array(snapshot, "mirrors");
	struct list names = list_mirrors(), errors = {}, *previous = log_redirect(&errors);
	struct mirror mirror;

	for (size_t i = 0; i < names.count; i++)
		if (!mirror_load(&mirror, names.item[i]))
			add_mirror(append_object(mirrors), &mirror);
	log_redirect(previous);
}

static const char *format_state(struct json_object *mirror)
{
	const char *state = get_string(mirror, "state");

	return strings_equal(state, "resyncing") ?
		       format_string("%s %s%%", state, get_string(mirror, "sync_percent")) : state;
}

static const char *describe_mirror(struct json_object *mirror)
{
	struct mirror_note health = { format_state(mirror), get_string(mirror, "reason") };

	return describe_mirror_health(get_string(mirror, "name"), health);
}

/* Logs each problem. A mirror that is stopped and not saved is none. */
void check_mirrors(struct json_object *snapshot)
{
	struct json_object *mirror;
	bool needs_service = false;
	struct settings config;
	struct list names;

	for (size_t i = 0; (mirror = get_item(snapshot, "mirrors", i)); i++) {
		const char *state = get_string(mirror, "state");

		if (strings_equal(state, "stopped") && !get_number(mirror, "saved"))
			continue;
		needs_service |= !mirror_is_stopped(get_string(mirror, "name"));
		if (!strings_equal(state, "healthy"))
			log_notice("%s", describe_mirror(mirror));
	}
	if (needs_service && is_service_missing())
		log_notice("%s", SERVICE_MISSING_MESSAGE);
	config_list(CONFIG_MIRROR, &names);
	for (size_t i = 0; i < names.count; i++)
		if (config_read(CONFIG_MIRROR, names.item[i], &config))
			continue;
}

void add_mirror_rows(struct libscols_table *table, struct json_object *snapshot)
{
	struct json_object *mirror, *leg;

	for (size_t i = 0; (mirror = get_item(snapshot, "mirrors", i)); i++) {
		struct list details = {};
		struct libscols_line *line;

		if (*get_string(mirror, "device")) {
			list_add(&details, get_string(mirror, "device"));
			list_add(&details, format_size(get_number(mirror, "size")));
		}
		if (get_number(mirror, "host_disk"))
			list_add(&details, "host disk");
		if (get_number(mirror, "saved"))
			list_add(&details, "saved");
		line = table_add_row(table, nullptr,
				     format_string("%s\tmirror\t%s\t%s", get_string(mirror, "name"),
						   format_state(mirror),
						   join_strings(details, ", ")));
		for (size_t n = 0; (leg = get_item(mirror, "legs", n)); n++)
			table_add_row(table, line,
				      format_string("%s\tleg\t%s\t%s", get_string(leg, "leg"),
						    get_string(leg, "state"),
						    get_string(leg, "device")));
	}
}

/* Prints a line for each mirror that is not healthy. Returns the number of lines. */
size_t print_mirror_summary(size_t max_lines)
{
	struct json_object *snapshot = json_object_new_object(), *mirror;
	size_t line_count = 0;

	add_mirrors(snapshot);
	for (size_t i = 0; line_count < max_lines && (mirror = get_item(snapshot, "mirrors", i));
	     i++) {
		if (strings_equal(get_string(mirror, "state"), "healthy"))
			continue;
		printf("Mirror %s is %s\n", get_string(mirror, "name"), format_state(mirror));
		line_count++;
	}
	json_object_put(snapshot);
	return line_count;
}
