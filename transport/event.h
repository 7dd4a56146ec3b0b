/* SPDX-License-Identifier: GPL-2.0-or-later */
#ifndef TRS_EVENT_H
#define TRS_EVENT_H

#include "event_format.h"

struct kobject;

enum trs_event_source {
	TRS_EVENT_CLIENT,
	TRS_EVENT_SERVER,
	TRS_NR_EVENT_SOURCES
};

void trs_events_start(enum trs_event_source source, struct kobject *kobj);
void trs_events_stop(enum trs_event_source source);
__printf(3, 4) void trs_emit_event(enum trs_event_source source, const struct trs_event *event,
				   const char *format, ...);

#endif
