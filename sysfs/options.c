// SPDX-License-Identifier: GPL-2.0-or-later
/* Parsing of option lists. Pure: also compiled in user space. */
#include <linux/errno.h>
#include <linux/export.h>
#include <linux/kernel.h>
#include <linux/string.h>
#include <linux/stringify.h>

#include "options.h"

static const char *const access_names[] = {
	[TRS_ACCESS_RO] = "ro",
	[TRS_ACCESS_RW] = "rw",
	[TRS_ACCESS_MIGRATION] = "migration",
	[TRS_ACCESS_SHARED] = "shared",
};

/**
 * trs_get_access_name() - name an access mode
 * @access: the mode
 *
 * Context: Any.
 * Return: A constant string.
 */
const char *trs_get_access_name(enum trs_access access)
{
	return access_names[access];
}
EXPORT_SYMBOL_GPL(trs_get_access_name);

/**
 * trs_parse_access() - parse an access mode
 * @value: the text to parse
 * @field: an enum trs_access
 *
 * Context: Any.
 * Return: NULL, or an error message for @value.
 */
const char *trs_parse_access(const char *value, void *field)
{
	unsigned int i;

	for (i = 0; i < ARRAY_SIZE(access_names); i++) {
		if (!strcmp(value, access_names[i])) {
			*(enum trs_access *)field = i;
			return NULL;
		}
	}
	return "is not ro, rw, migration or shared";
}
EXPORT_SYMBOL_GPL(trs_parse_access);

/**
 * trs_parse_text() - accept any text, without copying it
 * @value: the text to parse
 * @field: a const char *
 *
 * Context: Any.
 * Return: NULL.
 */
const char *trs_parse_text(const char *value, void *field)
{
	*(const char **)field = value;
	return NULL;
}
EXPORT_SYMBOL_GPL(trs_parse_text);

/**
 * trs_parse_flag() - parse "0" or "1"
 * @value: the text to parse
 * @field: a bool
 *
 * Context: Any.
 * Return: NULL, or an error message for @value.
 */
const char *trs_parse_flag(const char *value, void *field)
{
	if (strcmp(value, "0") && strcmp(value, "1"))
		return "is not 0 or 1";
	*(bool *)field = value[0] == '1';
	return NULL;
}
EXPORT_SYMBOL_GPL(trs_parse_flag);

/**
 * trs_parse_uuid() - parse a UUID other than the nil UUID
 * @value: the text to parse
 * @field: a uuid_t
 *
 * Context: Any.
 * Return: NULL, or an error message for @value.
 */
const char *trs_parse_uuid(const char *value, void *field)
{
	if (strlen(value) != UUID_STRING_LEN || uuid_parse(value, field))
		return "is not a UUID";
	return uuid_is_null(field) ? "is the nil UUID" : NULL;
}
EXPORT_SYMBOL_GPL(trs_parse_uuid);

/**
 * trs_parse_pkey() - parse an InfiniBand partition key, in decimal or with 0x
 * @value: the text to parse
 * @field: an int
 *
 * Context: Any.
 * Return: NULL, or an error message for @value.
 */
const char *trs_parse_pkey(const char *value, void *field)
{
	unsigned int pkey;

	if (kstrtouint(value, strncmp(value, "0x", 2) ? 10 : 16, &pkey) || pkey > 0xffff ||
	    !(pkey & TRS_PKEY_BASE_MASK))
		return "is not from 0x0001 to 0x7fff or from 0x8001 to 0xffff";
	*(int *)field = pkey;
	return NULL;
}
EXPORT_SYMBOL_GPL(trs_parse_pkey);

static bool parse_rate_limit(const char *value, u64 min_limit, u64 max_limit, u64 *result)
{
	unsigned long long limit;

	if (kstrtoull(value, 10, &limit) || (limit && limit < min_limit) || limit > max_limit)
		return false;
	*result = limit;
	return true;
}

/**
 * trs_parse_max_iops() - parse a limit in requests per second
 * @value: the text to parse
 * @field: a u64
 *
 * Context: Any.
 * Return: NULL, or an error message for @value.
 */
const char *trs_parse_max_iops(const char *value, void *field)
{
	return parse_rate_limit(value, 1, TRS_MAX_IOPS, field) ? NULL :
	       "is not 0 (unlimited) or from 1 to " __stringify(TRS_MAX_IOPS);
}
EXPORT_SYMBOL_GPL(trs_parse_max_iops);

/**
 * trs_parse_max_bandwidth() - parse a limit in bytes per second
 * @value: the text to parse
 * @field: a u64
 *
 * Context: Any.
 * Return: NULL, or an error message for @value.
 */
const char *trs_parse_max_bandwidth(const char *value, void *field)
{
	return parse_rate_limit(value, TRS_MIN_BANDWIDTH, TRS_MAX_BANDWIDTH, field) ? NULL :
	       "is not 0 (unlimited) or from " __stringify(TRS_MIN_BANDWIDTH) " to "
	       __stringify(TRS_MAX_BANDWIDTH) " bytes per second";
}
EXPORT_SYMBOL_GPL(trs_parse_max_bandwidth);

static int parse_option(char *word, const struct trs_option *table, void *result, u32 *seen,
			struct trs_error *error)
{
	const char *name = strsep(&word, "="), *error_message;
	unsigned int i = 0;

	while (table[i].name && strcmp(table[i].name, name))
		i++;
	if (!table[i].name)
		return trs_set_error(error, -EINVAL, "unknown option \"%.64s\"", name);
	if (!word || !*word)
		return trs_set_error(error, -EINVAL, "option %s has no value", name);
	if ((*seen & 1U << i) && !(table[i].flags & TRS_OPTION_REPEATS))
		return trs_set_error(error, -EINVAL, "option %s is given twice", name);
	*seen |= 1U << i;
	error_message = table[i].parse(word, result + table[i].offset);
	return error_message ?
	       trs_set_error(error, -EINVAL, "%s \"%.128s\" %s", name, word, error_message) : 0;
}

/**
 * trs_parse_options() - parse a list of NAME=VALUE options
 * @text: split in place, so fields may point into it
 * @table: at most 32 entries, followed by an empty one
 * @result: the structure that the offsets in @table refer to
 * @error: receives the cause of a failure
 *
 * Context: Any.
 * Return: 0 or -EINVAL.
 */
int trs_parse_options(char *text, const struct trs_option *table, void *result,
		      struct trs_error *error)
{
	unsigned int i;
	u32 seen = 0;
	char *word;
	int err;

	while ((word = strsep(&text, " \t\r\n"))) {
		err = *word ? parse_option(word, table, result, &seen, error) : 0;
		if (err)
			return err;
	}
	for (i = 0; table[i].name; i++) {
		if ((table[i].flags & TRS_OPTION_REQUIRED) && !(seen & 1U << i))
			return trs_set_error(error, -EINVAL, "option %s is missing", table[i].name);
	}
	return 0;
}
EXPORT_SYMBOL_GPL(trs_parse_options);
