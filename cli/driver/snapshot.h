/* SPDX-License-Identifier: GPL-2.0-or-later */
#ifndef TRSCTL_SNAPSHOT_H
#define TRSCTL_SNAPSHOT_H

#include "driver/sysfs.h"
#include "output/json_tree.h"

constexpr int JSON_FORMAT = 1;

/* Returns the name of the snapshot member that lists the sessions of @role. */
static inline const char *get_sessions_key(enum role role)
{
	return role == CLIENT ? "sessions" : "server_sessions";
}

/* The caller releases a snapshot with json_object_put(). */
struct json_object *create_path_snapshot(void);
struct json_object *create_full_snapshot(void);
struct json_object *create_export_snapshot(const char *name);

void add_selftests(struct json_object *snapshot);
void add_problems(struct json_object *snapshot);

#endif
