// SPDX-License-Identifier: GPL-2.0-or-later
/* The driver's events, directly from the kernel, so that they do not depend on udev. */
#include <ctype.h>
#include <linux/netlink.h>
#include <stdio.h>
#include <stdlib.h>
#include <sys/socket.h>
#include <time.h>
#include <unistd.h>

#include "driver/event.h"
#include "driver/sysfs.h"
#include "util/log.h"

constexpr unsigned int KERNEL_UEVENT_GROUP = 1;
/* Holds the largest burst of the driver's rate limits. */
constexpr int RECEIVE_BUFFER_SIZE = 1 << 20;
constexpr size_t MAX_UEVENT_SIZE = 8192;
constexpr int64_t USEC_PER_SECOND = 1000000;

/* Returns a nonblocking socket for receive_event(), or a negative errno. */
int open_event_socket(void)
{
	struct sockaddr_nl address = { .nl_family = AF_NETLINK, .nl_groups = KERNEL_UEVENT_GROUP };
	int fd = socket(AF_NETLINK, SOCK_DGRAM | SOCK_CLOEXEC | SOCK_NONBLOCK,
			NETLINK_KOBJECT_UEVENT);
	int result;

	if (fd < 0)
		return log_error(EIO, "cannot open a uevent socket: %m");
	/* Only root may exceed net.core.rmem_max. Other users keep the default size. */
	setsockopt(fd, SOL_SOCKET, SO_RCVBUFFORCE, &RECEIVE_BUFFER_SIZE, sizeof(int));
	if (!bind(fd, (struct sockaddr *)&address, sizeof(address)))
		return fd;
	result = log_error(EIO, "cannot listen for uevents: %m");
	close(fd);
	return result;
}

static const char *decode_value(const char *text)
{
	char *value = arena_alloc(strlen(text) + 1), *end = value;

	for (; *text; text++) {
		if (*text == '%' && isxdigit((unsigned char)text[1]) &&
		    isxdigit((unsigned char)text[2])) {
			*end++ = strtol((char[]){ text[1], text[2], '\0' }, nullptr, 16);
			text += 2;
		} else {
			*end++ = *text;
		}
	}
	*end = '\0';
	return value;
}

static void put_time(struct json_object *event, int64_t time_us)
{
	time_t seconds = time_us / USEC_PER_SECOND;
	char date[32] = "";
	struct tm fields;

	if (gmtime_r(&seconds, &fields))
		strftime(date, sizeof(date), "%FT%T", &fields);
	put_string(event, "time",
		   format_string("%s.%03dZ", date, (int)(time_us % USEC_PER_SECOND / 1000)));
}

static struct json_object *create_event(void)
{
	struct json_object *event = json_object_new_object();
	struct timespec now;

	timespec_get(&now, TIME_UTC);
	put_time(event, now.tv_sec * USEC_PER_SECOND + now.tv_nsec / 1000);
	return event;
}

/* @variable is NAME=VALUE without the prefix TRS_. Its member has that name in lowercase. */
static void add_variable(struct json_object *event, const char *variable)
{
	size_t length = strcspn(variable, "=");
	const char *value = decode_value(variable + length + !!variable[length]);
	char *name = format_string("%.*s", (int)length, variable);

	for (char *letter = name; *letter; letter++)
		*letter = tolower((unsigned char)*letter);
	if (strings_equal(name, "time_usec"))
		put_time(event, atoll(value));
	else if (strings_equal(name, "size") || strings_equal(name, "suppressed"))
		put_number(event, name, atoll(value));
	else
		put_string(event, name, value);
}

/* Returns NULL unless the NUL-terminated strings in @text are an event of the driver. */
static struct json_object *parse_event(const char *text, size_t length)
{
	void *mark = arena_alloc(1);
	struct json_object *event = create_event();

	for (const char *line = text; line < text + length; line += strlen(line) + 1) {
		const char *role = skip_prefix(line, "SUBSYSTEM=trs-");
		const char *variable = skip_prefix(line, "TRS_");

		if (role)
			put_string(event, "role", role);
		if (variable)
			add_variable(event, variable);
	}
	arena_release(mark);
	if (get_member(event, "role") && get_member(event, "event"))
		return event;
	json_object_put(event);
	return nullptr;
}

static struct json_object *create_loss_event(void)
{
	struct json_object *event = create_event();

	put_string(event, "event", "events_lost");
	put_string(event, "cause", "reader");
	put_string(event, "message", "the socket overflowed, so events may be missing");
	return event;
}

/*
 * Returns the next event, which the caller frees. Call it until it returns NULL before waiting for
 * @fd. After an overflow the kernel drops events until the socket is empty, so the loss is reported
 * only then.
 */
struct json_object *receive_event(int fd)
{
	static bool has_overflowed;
	struct json_object *event = nullptr;

	while (!event) {
		struct sockaddr_nl sender = {};
		socklen_t sender_size = sizeof(sender);
		char text[MAX_UEVENT_SIZE + 1];
		ssize_t length = recvfrom(fd, text, MAX_UEVENT_SIZE, 0, (struct sockaddr *)&sender,
					  &sender_size);

		if (length < 0 && errno == ENOBUFS) {
			has_overflowed = true;
			continue;
		}
		if (length < 0) {
			event = has_overflowed ? create_loss_event() : nullptr;
			has_overflowed = false;
			break;
		}
		text[length] = '\0';
		/* Port 0 is the kernel's. */
		if (!sender.nl_pid)
			event = parse_event(text, length);
	}
	return event;
}

/* @name starts with "mirror_". @disk may be NULL. With no module to report to, does nothing. */
int emit_mirror_event(const char *name, const char *cause, const char *mirror, const char *disk,
		      const char *message)
{
	if (!has_attribute(get_control_dir(CLIENT), "emit_event"))
		return 0;
	return write_attribute(get_control_dir(CLIENT), "emit_event",
			       format_string("event=%s cause=%s mirror=%s%s%s message=%.255s", name,
					     cause, mirror, disk ? " disk=" : "", disk ?: "",
					     message));
}
