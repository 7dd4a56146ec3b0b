/* SPDX-License-Identifier: GPL-2.0-or-later */
#ifndef TRSCTL_COUNTERS_H
#define TRSCTL_COUNTERS_H

#include "output/json_tree.h"

#define LATENCY_BUCKET_PREFIX "latency_le_"

void put_counters(struct json_object *object, const char *name, const char *dir, const char *file);
void put_export_counters(struct json_object *export, const char *name, const char *file);

#endif
