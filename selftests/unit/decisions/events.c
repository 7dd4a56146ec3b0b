// SPDX-License-Identifier: GPL-2.0-or-later
#include <linux/jiffies.h>

#include "selftests/unit/unit.h"
#include "transport/constants.h"
#include "transport/event_queue.h"

/* jiffies wraps around 1 s later. */
#define START	(-1UL * HZ)

static struct trs_event_queue queue;
static unsigned long now = START;
static char text[TRS_EVENT_TEXT_SIZE];

static const char *get_variable(const char *variables, size_t len, const char *name)
{
	for (const char *line = variables; line < variables + len; line += strlen(line) + 1) {
		if (!strncmp(line, name, strlen(name)) && line[strlen(name)] == '=')
			return line + strlen(name) + 1;
	}
	return "";
}

static void test_variables(void)
{
	static const char expected[] = "TRS_EVENT=resized\0TRS_CAUSE=grew\0TRS_SIZE=4294967296\0"
		"TRS_HOST_ID=0a1b2c3d-0001-4002-8003-00000000000f\0TRS_DISK=trs0\0"
		"TRS_SESSION=a%27%24%28b%29%3B%25\0TRS_MESSAGE=x y%0A%FF";
	uuid_t host_id;
	struct trs_event event = { "resized", "grew", .size = 1ULL << 32, .host_id = &host_id,
				   .disk = "trs0", .session = "a'$(b);%", .hostname = "" };

	uuid_parse("0a1b2c3d-0001-4002-8003-00000000000f", &host_id);
	assert(trs_format_event(text, &event, "x y\n\xff").len == sizeof(expected));
	assert(!memcmp(text, expected, sizeof(expected)));
}

static void test_hostile_text(void)
{
	char value[TRS_NAME_SIZE];
	struct trs_event event = { "path_up", "connected", .disk = value, .path = value,
				   .mirror = value, .export = value, .session = value,
				   .hostname = value, .size = 1, .host_id = &uuid_null };

	for (int round = 0; round < 20000; round++) {
		size_t value_len = random_below(sizeof(value)), len, count = 0;

		for (size_t i = 0; i < value_len; i++)
			value[i] = 1 + random_below(255);
		value[value_len] = '\0';
		len = trs_format_event(text, &event, value).len;
		assert(len <= sizeof(text) && !text[len - 1]);
		assert(!strcmp(get_variable(text, len, "TRS_CAUSE"), "connected"));
		for (const char *line = text; line < text + len; line += strlen(line) + 1) {
			assert(!strncmp(line, "TRS_", 4) && is_sanitized(line, sizeof(text)));
			assert(!strpbrk(line, "\"'`$\\;&|<>(){}[]*?!~#^"));
			count++;
		}
		assert(count <= TRS_EVENT_MAX_VARIABLES);
	}
}

static void push_event(enum trs_event_class class, const char *name, unsigned int subject)
{
	char path[16];
	struct trs_event event = { name, "test", .path = path };
	struct trs_event_layout layout;
	struct trs_queued_event *queued;

	snprintf(path, sizeof(path), "%u", subject);
	layout = trs_format_event(text, &event, name);
	queued = calloc(1, sizeof(*queued) + layout.len);
	queued->layout = layout;
	memcpy(queued->text, text, layout.len);
	free(trs_event_queue_push(&queue, class, queued, now));
}

/* What a listener has received. */
static struct {
	unsigned int count, suppressed_count;
	char names[TRS_MAX_PATHS][16];
	char last_name[16];
} received;

static bool receive_event(void)
{
	struct trs_queued_event *event = trs_event_queue_pop(&queue, now);

	if (!event)
		return false;
	received.count++;
	received.suppressed_count += event->suppressed_count;
	strcpy(received.last_name, get_variable(event->text, event->layout.len, "TRS_EVENT"));
	strcpy(received.names[atoi(get_variable(event->text, event->layout.len, "TRS_PATH"))],
	       received.last_name);
	free(event);
	return true;
}

static void receive_for(unsigned long duration)
{
	for (unsigned long end = now + duration; now != end; now++) {
		while (receive_event())
			;
	}
}

static void test_order(void)
{
	static const struct {
		enum trs_event_class class;
		const char *name;
	} events[] = {
		{ TRS_EVENT_PATH_STATE, "path_down" }, { TRS_EVENT_SESSION_STATE, "no_path" },
		{ TRS_EVENT_GENERAL, "disk_failed" }, { TRS_EVENT_PATH_STATE, "path_up" },
	};

	trs_event_queue_init(&queue, now);
	for (size_t i = 0; i < ARRAY_SIZE(events); i++)
		push_event(events[i].class, events[i].name, 0);
	for (size_t i = 0; i < ARRAY_SIZE(events); i++)
		assert(receive_event() && !strcmp(received.last_name, events[i].name));
	assert(!receive_event() && trs_event_queue_is_empty(&queue) && !received.suppressed_count);
}

static void test_flapping_paths(void)
{
	const unsigned int seconds = 30, flap_count = seconds * 10;
	bool is_up[TRS_MAX_PATHS] = { };
	unsigned int pushed_count = 0;

	trs_event_queue_init(&queue, now);
	for (unsigned int flap = 0; flap < flap_count; flap++) {
		for (unsigned int path = 0; path < TRS_MAX_PATHS; path++) {
			if (flap && random_below(2))
				continue;
			is_up[path] = !is_up[path];
			push_event(TRS_EVENT_PATH_STATE, is_up[path] ? "up" : "down", path);
			pushed_count++;
		}
		receive_for(HZ / 10);
	}
	assert(received.count <= 64 + 10 * seconds);
	for (unsigned int path = 0; path < TRS_MAX_PATHS; path++)
		assert(received.names[path][0]);
	receive_for(13 * HZ);
	assert(trs_event_queue_is_empty(&queue) && !queue.lost_count);
	assert(received.count + received.suppressed_count == pushed_count);
	for (unsigned int path = 0; path < TRS_MAX_PATHS; path++)
		assert(!strcmp(received.names[path], is_up[path] ? "up" : "down"));
}

static void test_independent_limits(void)
{
	trs_event_queue_init(&queue, now);
	for (unsigned int path = 0; path < TRS_MAX_PATHS; path++)
		push_event(TRS_EVENT_PATH_STATE, "path_down", path);
	push_event(TRS_EVENT_SESSION_STATE, "no_path", 126);
	push_event(TRS_EVENT_GENERAL, "disk_failed", 127);
	receive_for(1);
	assert(received.count == 64 + 2);
	assert(!strcmp(received.names[126], "no_path") &&
	       !strcmp(received.names[127], "disk_failed"));
	receive_for(7 * HZ);
	assert(trs_event_queue_is_empty(&queue));
}

static void test_overflow(void)
{
	trs_event_queue_init(&queue, now);
	for (int i = 0; i < TRS_MAX_QUEUED_EVENTS + 5; i++)
		push_event(TRS_EVENT_GENERAL, "disk_failed", 0);
	assert(queue.lost_count == 5);
	receive_for(30 * HZ);
	assert(received.count == TRS_MAX_QUEUED_EVENTS && !received.suppressed_count);
}

static const struct test tests[] = {
	{ "variables are escaped, and empty ones are omitted", test_variables },
	{ "no text overflows the buffer or reaches a shell as syntax", test_hostile_text },
	{ "below the limits, every event arrives in order", test_order },
	{ "128 flapping paths are limited, and their last states arrive", test_flapping_paths },
	{ "a backlog of path events delays no other event", test_independent_limits },
	{ "a full queue counts what it drops", test_overflow },
	{ }
};

REGISTER_SUITE("events", tests);
