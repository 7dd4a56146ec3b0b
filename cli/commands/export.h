/* SPDX-License-Identifier: GPL-2.0-or-later */
#ifndef TRSCTL_EXPORT_H
#define TRSCTL_EXPORT_H

#include <sys/types.h>

#include "config/settings.h"

/* The columns of an export's "clients" attribute. */
enum { COLUMN_HOST_ID, COLUMN_HOSTNAME, COLUMN_SESSION, COLUMN_ACCESS_MODE };

int export_apply(const char *name);
int export_compare_config(const char *name, const struct settings *config);
dev_t export_get_device(const char *name);
int export_remove(const char *name);

struct list export_list_rules(const char *name);
int export_set_rules(const char *name, struct list rules, bool remove_others);
int record_rule_secret(const char *rule);

struct list export_list_revoked(const char *name);

#endif
