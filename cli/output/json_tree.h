/* SPDX-License-Identifier: GPL-2.0-or-later */
#ifndef TRSCTL_JSON_TREE_H
#define TRSCTL_JSON_TREE_H

#include <json.h>

#include "util/text.h"

/* Helpers to build and read json-c trees. A missing member reads as "", 0 or an empty list. */
void put_string(struct json_object *object, const char *name, const char *text);
void put_number(struct json_object *object, const char *name, int64_t number);
void put_bool(struct json_object *object, const char *name, bool value);
void put_list(struct json_object *object, const char *name, struct list list);
struct json_object *put_object(struct json_object *object, const char *name);
struct json_object *put_array(struct json_object *object, const char *name);
struct json_object *append_object(struct json_object *array);

struct json_object *get_member(struct json_object *object, const char *name);
const char *get_string(struct json_object *object, const char *name);
int64_t get_number(struct json_object *object, const char *name);
struct list get_list(struct json_object *object, const char *name);
struct list list_member_names(struct json_object *object);
struct json_object *get_item(struct json_object *object, const char *name, size_t index);

void print_json(struct json_object *object);

#endif
