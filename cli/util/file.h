/* SPDX-License-Identifier: GPL-2.0-or-later */
#ifndef TRSCTL_FILE_H
#define TRSCTL_FILE_H

#include <sys/types.h>

#include "util/text.h"

#define CONFIG_DIR "/etc/trs"

const char *prefix_root(const char *path);
bool file_exists(const char *path);
const char *get_basename(const char *path);
char *read_file(const char *path, size_t *length);
struct list list_directory(const char *directory);
[[nodiscard]] int make_directory(const char *directory, mode_t mode);
[[nodiscard]] int replace_file(const char *path, const char *text, mode_t mode);
[[nodiscard]] int remove_file(const char *path);
[[nodiscard]] int config_lock(void);
void config_unlock(void);

#endif
