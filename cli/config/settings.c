// SPDX-License-Identifier: GPL-2.0-or-later
/* A set of options with their values, in order. */
#include "config/settings.h"
#include "util/address.h"
#include "util/log.h"

struct setting *settings_append(struct settings *settings, enum option_id id, struct list values)
{
	struct setting *setting = arena_alloc(sizeof(*setting)), **end = &settings->first;

	while (*end)
		end = &(*end)->next;
	setting->id = id;
	setting->values = values;
	*end = setting;
	return setting;
}

/* A repeatable option conflicts only if it gives one selector two priorities. */
static bool has_conflict(const struct settings *settings, enum option_id id, const char *value)
{
	struct list previous = settings_get_all(settings, id);

	for (size_t i = 0; i < previous.count; i++) {
		if (strings_equal(previous.item[i], value))
			continue;
		if (!option_types[id].repeatable ||
		    (id == OPT_PATH_PRIORITY &&
		     strings_equal(get_priority_selector(previous.item[i]),
				   get_priority_selector(value))))
			return true;
	}
	return false;
}

int settings_parse(struct settings *settings, enum option_id id, const char *text,
		   const char *error_prefix, const char *line)
{
	struct list values = {};
	int result = option_parse(id, text, error_prefix, &values);

	if (result)
		return result;
	if (id == OPT_READ_ONLY) {
		id = OPT_ACCESS_MODE;
		values = make_list(strings_equal(values.item[0], "yes") ? "ro" : "rw");
	}
	if (has_conflict(settings, id, values.item[0]))
		return log_error(EINVAL, "%s%s is specified twice, with different values",
				 error_prefix, option_types[id].name);
	settings_append(settings, id, values)->line = line;
	return 0;
}

struct list settings_get_all(const struct settings *settings, enum option_id id)
{
	struct list values = {};

	for (const struct setting *setting = settings->first; setting; setting = setting->next)
		if (setting->id == id)
			list_merge(&values, setting->values);
	return values;
}

const char *settings_get(const struct settings *settings, enum option_id id)
{
	for (const struct setting *setting = settings->first; setting; setting = setting->next)
		if (setting->id == id)
			return setting->values.item[0];
	return nullptr;
}

bool settings_is_enabled(const struct settings *settings, enum option_id id)
{
	return strings_equal(settings_get(settings, id), "yes");
}

/* Lines whose values are all in @values keep their original text. */
void settings_replace(struct settings *settings, enum option_id id, struct list values)
{
	struct list retained;

	for (struct setting **link = &settings->first; *link;)
		if ((*link)->id == id && !list_contains_all(values, (*link)->values))
			*link = (*link)->next;
		else
			link = &(*link)->next;
	retained = settings_get_all(settings, id);
	for (size_t i = 0; i < values.count; i++)
		if (!list_contains(retained, values.item[i]))
			settings_append(settings, id, make_list(values.item[i]));
}

/* A NULL @value removes the option. */
void settings_set(struct settings *settings, enum option_id id, const char *value)
{
	settings_replace(settings, id, make_list(value));
}

void settings_copy(struct settings *destination, const struct settings *source, uint64_t options)
{
	for (int id = OPT_NONE + 1; id < NR_OPTIONS; id++)
		if (is_option_in_set(options, id))
			settings_replace(destination, id, settings_get_all(source, id));
}

/* Copies only the @options that @destination lacks. */
void settings_inherit(struct settings *destination, const struct settings *source, uint64_t options)
{
	for (int id = OPT_NONE + 1; id < NR_OPTIONS; id++)
		if (is_option_in_set(options, id) && !settings_get(destination, id))
			settings_replace(destination, id, settings_get_all(source, id));
}
