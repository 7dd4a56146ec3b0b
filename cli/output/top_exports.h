/* SPDX-License-Identifier: GPL-2.0-or-later */
#ifndef TRSCTL_TOP_EXPORTS_H
#define TRSCTL_TOP_EXPORTS_H

#include "output/json_tree.h"

struct json_object *collect_export_sample(void);
size_t print_export_rates(struct json_object *before, struct json_object *after, double seconds,
			  size_t max_rows);

#endif
