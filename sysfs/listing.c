// SPDX-License-Identifier: GPL-2.0-or-later
/* sysfs text files of any length. */
#include <linux/kernel.h>
#include <linux/minmax.h>
#include <linux/string.h>

#include "listing.h"

#define MAX_LINE_SIZE	512

/**
 * trs_listing_add_line() - append a line to a listing
 * @listing: the listing
 * @format: of the line without its newline, which must be shorter than MAX_LINE_SIZE
 * @...: the arguments of @format
 *
 * Context: Any.
 */
void trs_listing_add_line(struct trs_sysfs_listing *listing, const char *format, ...)
{
	loff_t line_start = listing->len, start, end;
	char line[MAX_LINE_SIZE];
	va_list arguments;
	int len;

	va_start(arguments, format);
	len = vscnprintf(line, sizeof(line), format, arguments);
	va_end(arguments);
	line[len++] = '\n';
	listing->len += len;
	start = max(line_start, listing->start);
	end = min(listing->len, listing->end);
	if (start < end)
		memcpy(listing->buffer + (start - listing->start), line + (start - line_start),
		       end - start);
}
