/* SPDX-License-Identifier: GPL-2.0-or-later */
#ifndef TRS_EVENT_FORMAT_H
#define TRS_EVENT_FORMAT_H

#include <linux/types.h>
#include <linux/uuid.h>

/* A uevent has 2048 bytes. The rest is for the kernel's variables and those added on delivery. */
#define TRS_EVENT_TEXT_SIZE	1664
#define TRS_EVENT_MAX_VARIABLES	12

/* Each class has its own rate limit, so that a flapping path delays no other event. */
enum trs_event_class {
	TRS_EVENT_GENERAL,
	/* These report a state. Under the limit, the newest for a subject replaces an older one. */
	TRS_EVENT_PATH_STATE,
	TRS_EVENT_SESSION_STATE,
	TRS_NR_EVENT_CLASSES
};

/**
 * struct trs_event - the variables of a uevent. Those that are NULL or zero are omitted
 * @name: TRS_EVENT, a keyword; required
 * @cause: TRS_CAUSE, a keyword; required
 * @class: selects the rate limit
 * @size: TRS_SIZE, in bytes
 * @host_id: TRS_HOST_ID. This and the members below are the event's subject
 * @disk: TRS_DISK
 * @path: TRS_PATH
 * @mirror: TRS_MIRROR
 * @export: TRS_EXPORT
 * @session: TRS_SESSION
 * @hostname: TRS_HOSTNAME
 */
struct trs_event {
	const char *name;
	const char *cause;
	enum trs_event_class class;
	u64 size;
	const uuid_t *host_id;
	const char *disk;
	const char *path;
	const char *mirror;
	const char *export;
	const char *session;
	const char *hostname;
};

/* The extent of a sequence of NUL-terminated NAME=VALUE strings. */
struct trs_event_layout {
	u16 len;
	u16 subject_offset;
	u16 subject_len;
};

struct trs_event_layout trs_format_event(char *text, const struct trs_event *event,
					 const char *message);
const char *trs_get_path_down_cause(int err);

#endif
