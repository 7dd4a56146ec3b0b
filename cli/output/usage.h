/* SPDX-License-Identifier: GPL-2.0-or-later */
#ifndef TRSCTL_USAGE_H
#define TRSCTL_USAGE_H

#include "output/json_tree.h"

#define LATENCY_COLUMNS "MEAN> P99>"

/* Two readings of one file of counters. @before may be NULL, which reads as all zero. */
struct interval {
	struct json_object *before, *after;
};

int64_t get_counter_delta(struct interval interval, const char *name);
int64_t count_requests(struct interval interval);
const char *format_latency_cells(struct interval interval);
const char *format_client_name(struct json_object *client);
const char *format_limits(struct json_object *object);
void print_histogram(struct json_object *counters);

#endif
