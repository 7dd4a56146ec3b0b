/* SPDX-License-Identifier: GPL-2.0-or-later */
#ifndef SHIM_STRING_H
#define SHIM_STRING_H

#include <stdio.h>
#include <string.h>

#define strscpy(destination, source, size)	snprintf(destination, size, "%s", source)

static inline const void *memchr_inv(const void *start, int value, size_t len)
{
	for (const unsigned char *byte = start; len--; byte++) {
		if (*byte != value)
			return byte;
	}
	return NULL;
}

#endif
