/* SPDX-License-Identifier: GPL-2.0-or-later */
#ifndef TRSCTL_EXPORT_LIMITS_H
#define TRSCTL_EXPORT_LIMITS_H

#include "config/settings.h"

const char *format_limit_options(const struct settings *requested);
int export_set_limits(const char *name, const struct settings *requested);
void add_limit_defaults(struct settings *config);
int export_compare_limits(const char *name, const struct settings *config);
void copy_limits(struct settings *config, const struct settings *requested);
void export_save_limits(const char *name, struct settings *config);

#endif
