/* SPDX-License-Identifier: GPL-2.0-or-later */
/* Lists of NAME=VALUE options. */
#ifndef TRS_OPTIONS_H
#define TRS_OPTIONS_H

#include "../transport/error.h"

#define TRS_OPTION_REQUIRED	0x01
#define TRS_OPTION_REPEATS	0x02

struct trs_option {
	const char *name;
	/* Returns NULL, or an error message for @value. */
	const char *(*parse)(const char *value, void *field);
	size_t offset;
	unsigned int flags;
};

int trs_parse_options(char *text, const struct trs_option *table, void *result,
		      struct trs_error *error);

const char *trs_parse_text(const char *value, void *field);
const char *trs_parse_flag(const char *value, void *field);
const char *trs_parse_uuid(const char *value, void *field);
const char *trs_parse_pkey(const char *value, void *field);
const char *trs_parse_max_iops(const char *value, void *field);
const char *trs_parse_max_bandwidth(const char *value, void *field);
const char *trs_parse_access(const char *value, void *field);

const char *trs_get_access_name(enum trs_access access);

#endif
