/* SPDX-License-Identifier: GPL-2.0-or-later */
#ifndef TRSCTL_MIRROR_ARRAY_H
#define TRSCTL_MIRROR_ARRAY_H

#include "util/text.h"

/* @name is the mirror's. */
const char *get_array_disk(const char *name);
const char *get_array_device(const char *name);
const char *get_array_dir(const char *name);
bool array_exists(const char *name);
bool array_is_running(const char *name);
const char *array_read(const char *name, const char *attribute);
const char *array_get_member_state(const char *name, const char *disk);
bool array_is_syncing(const char *name);
double array_get_sync_percent(const char *name);

[[nodiscard]] int array_write(const char *name, const char *attribute, const char *value);
[[nodiscard]] int array_write_member(const char *name, const char *disk, const char *attribute,
				     const char *value);
[[nodiscard]] int array_create(const char *name);
[[nodiscard]] int array_run(const char *name, struct list disks);
[[nodiscard]] int array_add_member(const char *name, const char *disk);
[[nodiscard]] int array_remove_member(const char *name, const char *disk);
[[nodiscard]] int array_stop(const char *name);

#endif
