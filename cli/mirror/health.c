// SPDX-License-Identifier: GPL-2.0-or-later
/* The states of a mirror and its legs as users see them, each with its reason. */
#include "driver/sysfs.h"
#include "mirror/array.h"
#include "mirror/health.h"
#include "mirror/start.h"

struct mirror_note leg_get_health(const struct mirror *mirror, const struct leg *leg)
{
	const char *reason = leg->disk ? read_attribute(get_disk_dir(leg->disk), "reason") : "";

	if (leg_has_state(leg, "in_sync") || leg_has_state(leg, "rebuilding"))
		return (struct mirror_note){ leg->state, reason };
	if (!*reason)
		reason = leg_read_reason(mirror, leg);
	if (!*reason && leg->disk && is_attribute_set(get_leg_dir(leg->disk), "io_error"))
		reason = "its device returned an I/O error";
	return (struct mirror_note){ leg_is_attached(leg) ? "failed" : "missing", reason };
}

static const char *describe_unhealthy_legs(const struct mirror *mirror)
{
	struct list descriptions = {};

	for (auto leg = mirror->legs; leg->name; leg++) {
		struct mirror_note health = leg_get_health(mirror, leg);

		if (strings_equal(health.state, "in_sync") && !*health.reason)
			continue;
		list_add(&descriptions,
			 format_string("%s is %s%s%s", leg->name,
				       strings_equal(health.state, "in_sync") ? "unavailable" :
										health.state,
				       *health.reason ? ": " : "", health.reason));
	}
	return join_strings(descriptions, ". ");
}

static const char *get_running_state(const struct mirror *mirror)
{
	const char *state = "healthy";

	if (strings_equal(mirror->driver_state, "blocked"))
		return "blocked";
	for (auto leg = mirror->legs; leg->name; leg++) {
		if (leg_has_state(leg, "rebuilding"))
			return "resyncing";
		if (!leg_has_state(leg, "in_sync") || !strstr(leg->md_state, "in_sync"))
			state = "degraded";
	}
	if (strings_equal(state, "healthy") &&
	    strings_equal(array_read(mirror->name, "md/sync_action"), "resync"))
		return "resyncing";
	return state;
}

struct mirror_note mirror_get_health(const struct mirror *mirror)
{
	struct mirror_note note;

	if (!array_is_running(mirror->name)) {
		note = mirror_read_note(mirror->name);
		return *note.state ? note :
				     (struct mirror_note){ "stopped", "it has not been started" };
	}
	if (mirror_has_failed(mirror))
		return (struct mirror_note){
			"failed", format_string("all its I/O fails until %s is closed",
						get_array_device(mirror->name)) };
	note.state = get_running_state(mirror);
	note.reason = strings_equal(note.state, "healthy") ? "" : describe_unhealthy_legs(mirror);
	return note;
}

const char *describe_mirror_health(const char *name, struct mirror_note health)
{
	return format_string("mirror %s is %s%s%s", name, health.state, *health.reason ? ": " : "",
			     health.reason);
}
