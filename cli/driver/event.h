/* SPDX-License-Identifier: GPL-2.0-or-later */
#ifndef TRSCTL_EVENT_H
#define TRSCTL_EVENT_H

#include "output/json_tree.h"

[[nodiscard]] int open_event_socket(void);
struct json_object *receive_event(int fd);
int emit_mirror_event(const char *name, const char *cause, const char *mirror, const char *disk,
		      const char *message);

#endif
