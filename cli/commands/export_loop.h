/* SPDX-License-Identifier: GPL-2.0-or-later */
#ifndef TRSCTL_EXPORT_LOOP_H
#define TRSCTL_EXPORT_LOOP_H

#include "config/settings.h"
#include "driver/backing.h"

void export_save_loop(struct settings *config, const struct backing *backing);
const char *export_get_config_path(const char *name, const struct settings *config);
[[nodiscard]] int export_restore_loop(const char *name, const struct settings *config,
				      int *loop_fd);

#endif
