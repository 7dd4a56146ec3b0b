/* SPDX-License-Identifier: GPL-2.0-or-later */
#ifndef TRSCTL_KEY_H
#define TRSCTL_KEY_H

#include "config/runtime.h"

int key_load(const char *name);
int key_remove(const char *name);
int key_load_for_rule(const char *rule);
struct list filter_rules_by_key(struct list rules, const char *name);

/* @owner is the key name for RUNTIME_SERVER_SECRET, and otherwise the session name. */
int key_record_secret(enum runtime_kind kind, const char *owner, const char *name);
int key_check_secret(enum runtime_kind kind, const char *owner, const char *name);

#endif
