// SPDX-License-Identifier: GPL-2.0-or-later
/* The monitor command: prints each event as a line of text or of JSON. */
#include <stdio.h>
#include <stdlib.h>
#include <unistd.h>

#include "commands/command.h"
#include "driver/event.h"
#include "util/address.h"
#include "util/deadline.h"

static void print_text_line(struct json_object *event)
{
	static const char *const details[] = {
		"mirror", "disk", "export", "session", "path", "hostname", "host_id", "suppressed"
	};
	const char *message = get_string(event, "message");

	printf("%s %s %s (%s)", get_string(event, "time"),
	       get_member(event, "role") ? get_string(event, "role") : "trsctl",
	       get_string(event, "event"), get_string(event, "cause"));
	for (size_t i = 0; i < ARRAY_SIZE(details); i++) {
		const char *value = get_string(event, details[i]);

		if (strings_equal(details[i], "path"))
			value = strip_ip_prefixes(value);
		if (*value)
			printf(" %s=%s", details[i], value);
	}
	printf("%s%s\n", *message ? ": " : "", message);
}

int cmd_monitor(struct list, struct settings *options)
{
	long remaining_count = atoi(settings_get(options, OPT_COUNT) ?: "-1");
	int fd = open_event_socket();

	if (fd < 0)
		return fd;
	/* main() reports an error of standard output. */
	while (remaining_count && !fflush(stdout)) {
		void *mark = arena_alloc(1);
		struct json_object *event = receive_event(fd);

		if (!event)
			wait_until_readable(fd, NO_DEADLINE);
		else if (settings_is_enabled(options, OPT_JSON))
			puts(json_object_to_json_string_ext(event, JSON_C_TO_STRING_NOSLASHESCAPE));
		else
			print_text_line(event);
		remaining_count -= event && remaining_count > 0;
		json_object_put(event);
		arena_release(mark);
	}
	close(fd);
	return 0;
}
