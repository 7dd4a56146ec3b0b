// SPDX-License-Identifier: GPL-2.0-or-later
/* Strings and lists of strings. */
#include <ctype.h>
#include <obstack.h>
#include <stdarg.h>
#include <stdio.h>
#include <stdlib.h>

#include "util/text.h"

#define obstack_chunk_alloc malloc
#define obstack_chunk_free free

static struct obstack *get_arena(void)
{
	static struct obstack stack;

	if (!stack.chunk)
		obstack_init(&stack);
	return &stack;
}

void *arena_alloc(size_t size)
{
	return memset(obstack_alloc(get_arena(), size), 0, size);
}

void arena_release(void *mark)
{
	obstack_free(get_arena(), mark);
}

char *format_string(const char *template, ...)
{
	va_list arguments;

	va_start(arguments, template);
	obstack_vprintf(get_arena(), template, arguments);
	va_end(arguments);
	obstack_1grow(get_arena(), 0);
	return obstack_finish(get_arena());
}

char *trim_whitespace(const char *text)
{
	const char *start = text + strspn(text, " \t\r\n");
	int length = strlen(start);

	while (length && isspace((unsigned char)start[length - 1]))
		length--;
	return format_string("%.*s", length, start);
}

char *convert_to_lowercase(const char *text)
{
	char *copy = format_string("%s", text);

	for (char *c = copy; *c; c++)
		*c = tolower((unsigned char)*c);
	return copy;
}

/* Removes one pair of quotes, if it encloses all of @text. */
const char *strip_quotes(const char *text)
{
	int length = strlen(text);

	if (length < 2 || !strchr("\"'", *text) || strchr(text + 1, *text) != text + length - 1)
		return text;
	return format_string("%.*s", length - 2, text + 1);
}

/*
 * Replaces non-printable bytes, so that untrusted @text cannot control a terminal or break an
 * encoding.
 */
char *sanitize_string(const char *text)
{
	char *copy = format_string("%s", text);

	for (char *c = copy; *c; c++)
		if (*c < ' ' || *c > '~')
			*c = '?';
	return copy;
}

/* Returns the text after @prefix, which is matched case-insensitively, or NULL. */
const char *skip_prefix(const char *text, const char *prefix)
{
	size_t length = strlen(prefix);

	return strncasecmp(text, prefix, length) ? nullptr : text + length;
}

void list_add(struct list *list, const char *item)
{
	size_t count = list->count;

	/* The array is full when count is 0 or a power of two. */
	if (!(count & (count - 1))) {
		const char **new_items = arena_alloc((count ? 2 * count : 1) * sizeof(*new_items));

		if (count)
			memcpy(new_items, list->item, count * sizeof(*new_items));
		list->item = new_items;
	}
	list->item[list->count++] = item;
}

void list_add_unique(struct list *list, const char *item)
{
	if (!list_contains(*list, item))
		list_add(list, item);
}

void list_merge(struct list *list, struct list other)
{
	for (size_t i = 0; i < other.count; i++)
		list_add_unique(list, other.item[i]);
}

bool list_contains(struct list list, const char *item)
{
	for (size_t i = 0; i < list.count; i++)
		if (strings_equal(list.item[i], item))
			return true;
	return false;
}

bool list_contains_all(struct list list, struct list items)
{
	for (size_t i = 0; i < items.count; i++)
		if (!list_contains(list, items.item[i]))
			return false;
	return true;
}

/* Returns a list of one @item, or an empty list if @item is NULL. */
struct list make_list(const char *item)
{
	struct list list = {};

	if (item)
		list_add(&list, item);
	return list;
}

/* Omits empty tokens. */
struct list split_string(const char *text, const char *separators)
{
	char *remainder = format_string("%s", text), *token;
	struct list list = {};

	while ((token = strsep(&remainder, separators)))
		if (*token)
			list_add(&list, token);
	return list;
}

/* Splits a list whose items may be quoted, such as: a, b or "a", "b". */
struct list split_quoted_list(const char *text, const char *separators)
{
	struct list items = split_string(text, separators);

	for (size_t i = 0; i < items.count; i++)
		items.item[i] = strip_quotes(trim_whitespace(items.item[i]));
	return items;
}

char *join_strings(struct list list, const char *separator)
{
	for (size_t i = 0; i < list.count; i++)
		obstack_printf(get_arena(), "%s%s", i ? separator : "", list.item[i]);
	return format_string("%s", "");
}
