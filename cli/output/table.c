// SPDX-License-Identifier: GPL-2.0-or-later
/* Human-readable tables and trees. */
#include <stdio.h>

#include "output/table.h"
#include "util/text.h"

struct libscols_table *table_create(const char *columns)
{
	struct libscols_table *table = scols_new_table();
	struct list names = split_string(columns, " ");

	/* A name truncated to the terminal width could not be pasted into a command. */
	scols_table_set_termforce(table, SCOLS_TERMFORCE_NEVER);
	for (size_t i = 0; i < names.count; i++) {
		const char *name = names.item[i];

		scols_table_new_column(table, format_string("%.*s", (int)strcspn(name, "+>"), name),
				       0,
				       (strchr(name, '+') ? SCOLS_FL_TREE : 0) |
					       (strchr(name, '>') ? SCOLS_FL_RIGHT : 0));
	}
	return table;
}

/* Tabs separate the @cells. */
struct libscols_line *table_add_row(struct libscols_table *table, struct libscols_line *parent,
				    const char *cells)
{
	struct libscols_line *line = scols_table_new_line(table, parent);
	char *remainder = format_string("%s", cells);

	for (size_t column = 0; remainder; column++)
		scols_line_set_data(line, column, strsep(&remainder, "\t"));
	return line;
}

void table_print_and_free(struct libscols_table *table)
{
	if (!scols_table_is_empty(table))
		scols_print_table(table);
	scols_unref_table(table);
}

const char *format_size(double bytes)
{
	const char *unit = "BKMGTPE";

	for (; bytes >= 1024 && unit[1]; unit++)
		bytes /= 1024;
	return format_string("%.*f%c", bytes != (int)bytes && *unit != 'B', bytes, *unit);
}

const char *format_latency(int64_t nanoseconds)
{
	if (!nanoseconds)
		return "-";
	if (nanoseconds >= 1000000000)
		return format_string("%.1fs", nanoseconds / 1e9);
	return nanoseconds < 1000000 ? format_string("%.0fus", nanoseconds / 1e3) :
				       format_string("%.1fms", nanoseconds / 1e6);
}
