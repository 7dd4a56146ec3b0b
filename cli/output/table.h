/* SPDX-License-Identifier: GPL-2.0-or-later */
#ifndef TRSCTL_TABLE_H
#define TRSCTL_TABLE_H

#include <libsmartcols.h>
#include <stdint.h>

/* @columns has the form "NAME+ STATE SIZE>": "+" marks a tree column and ">" aligns right. */
struct libscols_table *table_create(const char *columns);
struct libscols_line *table_add_row(struct libscols_table *table, struct libscols_line *parent,
				    const char *cells);
void table_print_and_free(struct libscols_table *table);

const char *format_size(double bytes);
const char *format_latency(int64_t nanoseconds);

#endif
