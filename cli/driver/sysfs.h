/* SPDX-License-Identifier: GPL-2.0-or-later */
#ifndef TRSCTL_SYSFS_H
#define TRSCTL_SYSFS_H

#include "util/text.h"

/* Maximum length of a value: with its newline, a write must fit in one page. */
constexpr size_t SYSFS_WRITE_MAX = 4094;

enum role { CLIENT, SERVER };

const char *get_control_dir(enum role role);
const char *get_session_dir(enum role role, const char *session);
const char *get_path_dir(enum role role, const char *session, const char *path);
const char *get_export_dir(const char *export);
const char *get_disk_dir(const char *disk);

struct list list_sessions(enum role role);
struct list list_paths(enum role role, const char *session);
struct list list_exports(void);
struct list list_disks(void);

bool has_attribute(const char *dir, const char *name);
bool is_attribute_writable(const char *dir, const char *name);
const char *read_attribute(const char *dir, const char *name);
bool is_attribute_set(const char *dir, const char *name);
[[nodiscard]] int try_write_attribute(const char *dir, const char *name, const char *value,
				      const char **message);
[[nodiscard]] int write_attribute(const char *dir, const char *name, const char *value);
[[nodiscard]] int query_attribute(const char *dir, const char *name, const char *request,
				  struct list *lines);
const char *append_path_options(const char *options, struct list paths, size_t *next);

#endif
