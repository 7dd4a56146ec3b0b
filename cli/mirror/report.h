/* SPDX-License-Identifier: GPL-2.0-or-later */
#ifndef TRSCTL_MIRROR_REPORT_H
#define TRSCTL_MIRROR_REPORT_H

#include "output/json_tree.h"
#include "output/table.h"

void add_mirrors(struct json_object *snapshot);
void check_mirrors(struct json_object *snapshot);
void add_mirror_rows(struct libscols_table *table, struct json_object *snapshot);
size_t print_mirror_summary(size_t max_lines);

#endif
