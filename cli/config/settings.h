/* SPDX-License-Identifier: GPL-2.0-or-later */
#ifndef TRSCTL_SETTINGS_H
#define TRSCTL_SETTINGS_H

#include "config/option.h"

/* One command-line option, or one line of a configuration file, which may be a comment. */
struct setting {
	struct setting *next;
	enum option_id id;	/* OPT_NONE for a comment */
	struct list values;
	const char *line;	/* original text of the line, or NULL */
};

struct settings {
	struct setting *first;
};

struct setting *settings_append(struct settings *settings, enum option_id id, struct list values);
[[nodiscard]] int settings_parse(struct settings *settings, enum option_id id, const char *text,
				 const char *error_prefix, const char *line);
struct list settings_get_all(const struct settings *settings, enum option_id id);
const char *settings_get(const struct settings *settings, enum option_id id);
bool settings_is_enabled(const struct settings *settings, enum option_id id);
void settings_replace(struct settings *settings, enum option_id id, struct list values);
void settings_set(struct settings *settings, enum option_id id, const char *value);
void settings_copy(struct settings *destination, const struct settings *source, uint64_t options);
void settings_inherit(struct settings *destination, const struct settings *source,
		      uint64_t options);

#endif
