// SPDX-License-Identifier: GPL-2.0-or-later
/* Error messages, notices and exit codes. */
#include <json.h>
#include <stdarg.h>
#include <stdio.h>

#include "util/log.h"

static bool suppress_duplicates;
static struct list *redirected_messages;

/* Logs each distinct message once, so that retry loops do not fill the journal. */
void log_suppress_duplicates(void)
{
	suppress_duplicates = true;
}

/* Collects messages in @messages, or prints them if it is NULL. Returns the previous value. */
struct list *log_redirect(struct list *messages)
{
	struct list *previous = redirected_messages;

	redirected_messages = messages;
	return previous;
}

static bool check_and_record_message(const char *message)
{
	static struct json_object *logged_messages;

	logged_messages = logged_messages ?: json_object_new_object();
	if (json_object_object_get_ex(logged_messages, message, nullptr))
		return true;
	json_object_object_add(logged_messages, message, nullptr);
	return false;
}

[[gnu::format(printf, 1, 0)]]
static void log_message(const char *template, va_list arguments)
{
	char message[2048];

	vsnprintf(message, sizeof(message), template, arguments);
	if (redirected_messages)
		list_add(redirected_messages, sanitize_string(message));
	else if (!suppress_duplicates || !check_and_record_message(message))
		fprintf(stderr, "trsctl: %s\n", sanitize_string(message));
}

int log_error(int error, const char *template, ...)
{
	va_list arguments;

	va_start(arguments, template);
	log_message(template, arguments);
	va_end(arguments);
	return -error;
}

void log_notice(const char *template, ...)
{
	va_list arguments;

	va_start(arguments, template);
	log_message(template, arguments);
	va_end(arguments);
}

/* For a local operation on the server, where a timeout is not a network error. */
int convert_to_local_error(int result)
{
	return is_unreachable(result) ? -EIO : result;
}

bool is_unreachable(int result)
{
	switch (-result) {
	case ETIMEDOUT:
	case ECONNREFUSED:
	case ECONNRESET:
	case EHOSTUNREACH:
	case ENETUNREACH:
	case ENETDOWN:
	case EADDRNOTAVAIL:
	case ENODEV:
		return true;
	}
	return false;
}

int get_exit_status(int result)
{
	switch (-result) {
	case 0:
		return 0;
	case EINVAL:
	case EAMBIGUOUS:
		return 2;
	case EUNHEALTHY:
		return 3;
	case ENOENT:
	case ENOTBLK:
		return 4;
	case EBUSY:
	case EEXIST:
	case ENOTUNIQ:
	case EMEDIUMTYPE:
	case EADDRINUSE:
	case EXDEV:
		return 5;
	case EACCES:
	case EPERM:
	case EROFS:
	case ENOKEY:
	case EKEYREJECTED:
		return 6;
	}
	return is_unreachable(result) ? 7 : 1;
}
