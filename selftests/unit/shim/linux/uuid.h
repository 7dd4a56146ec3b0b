/* SPDX-License-Identifier: GPL-2.0-or-later */
#ifndef SHIM_UUID_H
#define SHIM_UUID_H

#include <string.h>
#include <linux/kernel.h>

#define UUID_STRING_LEN	36
#define uuid_t		struct uuid

struct uuid {
	u8 b[16];
};

static const uuid_t uuid_null;

static inline bool uuid_equal(const uuid_t *a, const uuid_t *b)
{
	return !memcmp(a, b, sizeof(*a));
}

static inline bool uuid_is_null(const uuid_t *uuid)
{
	return uuid_equal(uuid, &uuid_null);
}

static inline int uuid_parse(const char *text, uuid_t *uuid)
{
	for (int i = 0; i < 16; i++, text += 2) {
		if ((i == 4 || i == 6 || i == 8 || i == 10) && *text++ != '-')
			return -EINVAL;
		if (!isxdigit((u8)text[0]) || !isxdigit((u8)text[1]))
			return -EINVAL;
		uuid->b[i] = strtoul((char []){ text[0], text[1], 0 }, NULL, 16);
	}
	return 0;
}

#endif
