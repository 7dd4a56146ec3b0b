/* SPDX-License-Identifier: GPL-2.0-or-later */
#ifndef TRS_DISK_EVENTS_H
#define TRS_DISK_EVENTS_H

#include "../../transport/event.h"
#include "types.h"

__printf(3, 4) void trs_disk_emit_event(const struct trs_disk *disk, struct trs_event *event,
					const char *format, ...);
void trs_disk_emit_changes(const struct trs_disk *disk, const struct trs_disk_info *old_info);
void trs_disk_emit_timeout(struct trs_disk *disk);

#endif
