/* SPDX-License-Identifier: GPL-2.0-or-later */
#ifndef TRSCTL_TEXT_H
#define TRSCTL_TEXT_H

#include <stddef.h>
#include <string.h>

#define ARRAY_SIZE(array) (sizeof(array) / sizeof(*(array)))
/* Expands @macro before converting it to a string literal. */
#define STRINGIFY(macro) STRINGIFY_TOKENS(macro)
#define STRINGIFY_TOKENS(tokens) #tokens

/*
 * Strings and lists are allocated from one arena and never freed individually. A long-running loop
 * gets a mark from arena_alloc() and passes it to arena_release() after each iteration.
 */
void *arena_alloc(size_t size);
void arena_release(void *mark);

[[gnu::format(printf, 1, 2)]]
char *format_string(const char *template, ...);
char *trim_whitespace(const char *text);
char *convert_to_lowercase(const char *text);
const char *strip_quotes(const char *text);
char *sanitize_string(const char *text);
const char *skip_prefix(const char *text, const char *prefix);

static inline bool strings_equal(const char *a, const char *b)
{
	return a && b && !strcmp(a, b);
}

struct list {
	const char **item;
	size_t count;
};

void list_add(struct list *list, const char *item);
void list_add_unique(struct list *list, const char *item);
void list_merge(struct list *list, struct list other);
bool list_contains(struct list list, const char *item);
bool list_contains_all(struct list list, struct list items);
struct list make_list(const char *item);
struct list split_string(const char *text, const char *separators);
struct list split_quoted_list(const char *text, const char *separators);
char *join_strings(struct list list, const char *separator);

#endif
