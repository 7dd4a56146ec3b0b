/* SPDX-License-Identifier: GPL-2.0-or-later */
#ifndef TRSCTL_EXPORT_FLAGS_H
#define TRSCTL_EXPORT_FLAGS_H

#include "config/settings.h"

bool should_enable_tcp(const struct settings *requested);
const char *format_flag_options(const struct settings *requested);
int export_set_flag(const char *name, const struct settings *requested, enum option_id id);
int export_set_flags(const char *name, const struct settings *requested);
int export_compare_flags(const char *name, const struct settings *config);
void export_save_flags(const char *name, struct settings *config);
void add_flag_defaults(struct settings *config);
bool has_key_rule(struct list rules);

#endif
