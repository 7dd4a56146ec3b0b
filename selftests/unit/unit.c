// SPDX-License-Identifier: GPL-2.0-or-later
#include "unit.h"

struct suite *suites;

void register_suite(struct suite *suite)
{
	struct suite **link = &suites;

	while (*link && strcmp((*link)->name, suite->name) < 0)
		link = &(*link)->next;
	suite->next = *link;
	*link = suite;
}

u32 random_below(u32 limit)
{
	return random() % limit;
}

void random_bytes(void *bytes, size_t len)
{
	while (len--)
		((u8 *)bytes)[len] = random();
}

void *copy_exactly(const void *input, size_t len)
{
	return memcpy(malloc(len), input, len);
}

bool is_sanitized(const char *text, size_t size)
{
	size_t len = strnlen(text, size);

	for (size_t i = 0; i < len; i++) {
		if (!isprint((u8)text[i]))
			return false;
	}
	return len < size;
}

bool error_contains(const char *error_message, const char *text)
{
	return error_message && strstr(error_message, text);
}
