// SPDX-License-Identifier: GPL-2.0-or-later
/* /sys/class/trs-client/ctl/emit_event: a mirror is managed in user space, and reports here. */
#include <linux/stddef.h>
#include <linux/string.h>
#include <linux/stringify.h>

#include "../../transport/event.h"
#include "../options.h"
#include "event.h"

#define MESSAGE_OPTION	" message="
#define KEYWORD_MAX	32

static const char *parse_keyword(const char *value, void *field)
{
	size_t len = strspn(value, "abcdefghijklmnopqrstuvwxyz_");

	if (value[len] || len > KEYWORD_MAX)
		return "is not up to " __stringify(KEYWORD_MAX) " characters from a-z and _";
	return trs_parse_text(value, field);
}

/* The driver's own events cannot be imitated. */
static const char *parse_event_name(const char *value, void *field)
{
	return strstarts(value, "mirror_") ? parse_keyword(value, field) :
					     "does not start with mirror_";
}

static const char *parse_name(const char *value, void *field)
{
	return trs_check_device_path(value) ?: trs_parse_text(value, field);
}

static const struct trs_option event_options[] = {
	{ "event", parse_event_name, offsetof(struct trs_event, name), TRS_OPTION_REQUIRED },
	{ "cause", parse_keyword, offsetof(struct trs_event, cause), TRS_OPTION_REQUIRED },
	{ "mirror", parse_name, offsetof(struct trs_event, mirror), TRS_OPTION_REQUIRED },
	{ "disk", parse_name, offsetof(struct trs_event, disk) },
	{ }
};

int trs_emit_mirror_event(void *unused, char *text, struct trs_error *error)
{
	char *message = strstr(text, MESSAGE_OPTION);
	struct trs_event event = { };
	int err;

	if (message)
		*message = '\0';
	err = trs_parse_options(text, event_options, &event, error);
	if (!err)
		trs_emit_event(TRS_EVENT_CLIENT, &event, "%s",
			       message ? message + strlen(MESSAGE_OPTION) : "");
	return err;
}
