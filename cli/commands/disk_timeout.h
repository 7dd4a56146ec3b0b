/* SPDX-License-Identifier: GPL-2.0-or-later */
#ifndef TRSCTL_DISK_TIMEOUT_H
#define TRSCTL_DISK_TIMEOUT_H

#include "config/settings.h"

const char *get_configured_disk_timeout(const struct settings *config);
[[nodiscard]] int disk_set_timeout(const char *disk, const char *value);
[[nodiscard]] int disk_set_and_save_timeout(const char *text, const char *value);
void disk_copy_timeout(const char *disk, struct settings *config);
int disk_compare_timeout(const char *disk, const struct settings *config);

#endif
