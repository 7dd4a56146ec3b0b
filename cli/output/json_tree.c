// SPDX-License-Identifier: GPL-2.0-or-later
/* JSON trees, from which every report is generated. All strings in them are sanitized. */
#include <stdio.h>

#include "output/json_tree.h"

static struct json_object *put_member(struct json_object *object, const char *name,
				      struct json_object *value)
{
	json_object_object_add(object, name, value);
	return value;
}

void put_string(struct json_object *object, const char *name, const char *text)
{
	put_member(object, name, json_object_new_string(sanitize_string(text)));
}

void put_number(struct json_object *object, const char *name, int64_t number)
{
	put_member(object, name, json_object_new_int64(number));
}

void put_bool(struct json_object *object, const char *name, bool value)
{
	put_member(object, name, json_object_new_boolean(value));
}

void put_list(struct json_object *object, const char *name, struct list list)
{
	struct json_object *array = put_array(object, name);

	for (size_t i = 0; i < list.count; i++)
		json_object_array_add(array, json_object_new_string(sanitize_string(list.item[i])));
}

struct json_object *put_object(struct json_object *object, const char *name)
{
	return put_member(object, name, json_object_new_object());
}

struct json_object *put_array(struct json_object *object, const char *name)
{
	return put_member(object, name, json_object_new_array());
}

struct json_object *append_object(struct json_object *array)
{
	struct json_object *object = json_object_new_object();

	json_object_array_add(array, object);
	return object;
}

struct json_object *get_member(struct json_object *object, const char *name)
{
	return json_object_object_get(object, name);
}

const char *get_string(struct json_object *object, const char *name)
{
	return json_object_get_string(get_member(object, name)) ?: "";
}

int64_t get_number(struct json_object *object, const char *name)
{
	return json_object_get_int64(get_member(object, name));
}

/* Returns NULL if @index is out of range. */
struct json_object *get_item(struct json_object *object, const char *name, size_t index)
{
	struct json_object *array = get_member(object, name);

	return array ? json_object_array_get_idx(array, index) : nullptr;
}

struct list get_list(struct json_object *object, const char *name)
{
	struct json_object *item;
	struct list list = {};

	for (size_t i = 0; (item = get_item(object, name, i)); i++)
		list_add(&list, json_object_get_string(item));
	return list;
}

struct list list_member_names(struct json_object *object)
{
	struct json_object_iterator member, end;
	struct list names = {};

	if (!object)
		return names;
	end = json_object_iter_end(object);
	for (member = json_object_iter_begin(object); !json_object_iter_equal(&member, &end);
	     json_object_iter_next(&member))
		list_add(&names, json_object_iter_peek_name(&member));
	return names;
}

void print_json(struct json_object *object)
{
	puts(json_object_to_json_string_ext(object, JSON_C_TO_STRING_PRETTY |
					    JSON_C_TO_STRING_SPACED |
					    JSON_C_TO_STRING_NOSLASHESCAPE));
}
