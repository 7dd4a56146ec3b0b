/* SPDX-License-Identifier: GPL-2.0-or-later */
#ifndef TRSCTL_PRIORITY_H
#define TRSCTL_PRIORITY_H

#include "config/settings.h"

int path_set_priority(const char *session, const char *directory, const char *priority);
int session_set_priorities(const char *session, struct list entries);
int session_compare_priorities(const char *session, struct list entries, bool should_apply);
int session_save_priorities(const char *session, struct list directories);
void config_remove_priority(struct settings *config, const char *path);

#endif
