// SPDX-License-Identifier: GPL-2.0-or-later
/* The environment of an event. Pure: also compiled in user space. */
#include <linux/errno.h>
#include <linux/export.h>
#include <linux/kernel.h>
#include <linux/string.h>

#include "event_format.h"

#define ESCAPE_LEN	3

/* udev rules substitute values into command lines, so nothing that a shell interprets is safe. */
static bool is_safe_character(char c)
{
	return (c >= 'a' && c <= 'z') || (c >= 'A' && c <= 'Z') || (c >= '0' && c <= '9') ||
	       strchr(" +,-./:=@_", c);
}

/* Percent-encodes @value, and truncates it to the space that is left. Returns the new length. */
static size_t append_variable(char *text, size_t len, const char *name, const char *value)
{
	if (!value || !*value || len + strlen(name) + 1 + ESCAPE_LEN >= TRS_EVENT_TEXT_SIZE)
		return len;
	len += snprintf(text + len, TRS_EVENT_TEXT_SIZE - len, "%s=", name);
	for (; *value && len + ESCAPE_LEN < TRS_EVENT_TEXT_SIZE; value++) {
		if (is_safe_character(*value))
			text[len++] = *value;
		else
			len += snprintf(text + len, ESCAPE_LEN + 1, "%%%02X", (u8)*value);
	}
	text[len] = '\0';
	return len + 1;
}

static void format_uuid(char *text, const uuid_t *uuid)
{
	unsigned int i;

	for (i = 0; i < sizeof(uuid->b); i++)
		text += snprintf(text, sizeof("-00"), i >= 4 && i <= 10 && !(i & 1) ? "-%02x" :
				 "%02x", uuid->b[i]);
}

/* @text has TRS_EVENT_TEXT_SIZE bytes. A peer's text comes last, so it can displace no other. */
struct trs_event_layout trs_format_event(char *text, const struct trs_event *event,
					 const char *message)
{
	char size[sizeof("18446744073709551615")] = "", host_id[UUID_STRING_LEN + 1] = "";
	struct trs_event_layout layout;
	size_t len;

	if (event->size)
		snprintf(size, sizeof(size), "%llu", (unsigned long long)event->size);
	if (event->host_id)
		format_uuid(host_id, event->host_id);
	len = append_variable(text, 0, "TRS_EVENT", event->name);
	len = append_variable(text, len, "TRS_CAUSE", event->cause);
	len = append_variable(text, len, "TRS_SIZE", size);
	layout.subject_offset = len;
	len = append_variable(text, len, "TRS_HOST_ID", host_id);
	len = append_variable(text, len, "TRS_DISK", event->disk);
	len = append_variable(text, len, "TRS_PATH", event->path);
	len = append_variable(text, len, "TRS_MIRROR", event->mirror);
	len = append_variable(text, len, "TRS_EXPORT", event->export);
	len = append_variable(text, len, "TRS_SESSION", event->session);
	len = append_variable(text, len, "TRS_HOSTNAME", event->hostname);
	layout.subject_len = len - layout.subject_offset;
	layout.len = append_variable(text, len, "TRS_MESSAGE", message);
	return layout;
}

/**
 * trs_get_path_down_cause() - name the cause of the event path_down
 * @err: the error of the path's link
 *
 * Context: Any.
 * Return: A constant string.
 */
const char *trs_get_path_down_cause(int err)
{
	switch (err) {
	case -ECANCELED:
		return "local";
	case -ETIMEDOUT:
		return "timeout";
	case -ECONNRESET:
		return "disconnected";
	case -ENETDOWN:
	case -ENODEV:
		return "adapter";
	case -EBADMSG:
		return "digest_error";
	case -EPROTO:
		return "protocol_error";
	default:
		return "transport_error";
	}
}
EXPORT_SYMBOL_GPL(trs_get_path_down_cause);
