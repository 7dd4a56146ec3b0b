// SPDX-License-Identifier: GPL-2.0-or-later
/* Persistent reservations in a snapshot. A module that lacks the attributes has none. */
#include <stdlib.h>

#include "driver/reservation.h"
#include "driver/sysfs.h"

/* The columns of the attributes "reservation" and "registrants". */
enum { RESERVATION_TYPE, RESERVATION_GENERATION, RESERVATION_COLUMN_COUNT };
enum { REGISTRANT_HOST_ID, REGISTRANT_KEY, REGISTRANT_ROLE, REGISTRANT_COLUMN_COUNT };

const char *get_disk_reservation(const char *disk_dir)
{
	const char *value = read_attribute(disk_dir, "reservation");

	return *value ? value : "none";
}

/* The driver stores no name with a key. */
static const char *find_hostname(struct json_object *export, const char *host_id)
{
	static const char *const arrays[] = { "clients", "revoked" };
	struct json_object *host;

	for (size_t n = 0; n < ARRAY_SIZE(arrays); n++)
		for (size_t i = 0; (host = get_item(export, arrays[n], i)); i++)
			if (strings_equal(get_string(host, "host_id"), host_id))
				return get_string(host, "hostname");
	return "-";
}

static void add_registrant(struct json_object *registrants, struct json_object *export,
			   struct list columns)
{
	struct json_object *host;

	if (columns.count < REGISTRANT_COLUMN_COUNT)
		return;
	host = append_object(registrants);
	put_string(host, "host_id", columns.item[REGISTRANT_HOST_ID]);
	put_string(host, "hostname", find_hostname(export, columns.item[REGISTRANT_HOST_ID]));
	put_string(host, "key", columns.item[REGISTRANT_KEY]);
	put_bool(host, "holder", strings_equal(columns.item[REGISTRANT_ROLE], "holder"));
}

void add_reservation(struct json_object *export, const char *export_dir)
{
	struct list columns = split_string(read_attribute(export_dir, "reservation"), " ");
	struct json_object *reservation = put_object(export, "reservation"), *registrants;
	struct list lines = split_string(read_attribute(export_dir, "registrants"), "\n");
	bool is_known = columns.count >= RESERVATION_COLUMN_COUNT;

	put_string(reservation, "type", is_known ? columns.item[RESERVATION_TYPE] : "none");
	put_number(reservation, "generation",
		   is_known ? atoll(columns.item[RESERVATION_GENERATION]) : 0);
	put_number(reservation, "conflicts",
		   atoll(read_attribute(export_dir, "reservation_conflicts")));
	registrants = put_array(reservation, "registrants");
	for (size_t i = 0; i < lines.count; i++)
		add_registrant(registrants, export, split_string(lines.item[i], " "));
}
