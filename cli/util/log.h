/* SPDX-License-Identifier: GPL-2.0-or-later */
#ifndef TRSCTL_LOG_H
#define TRSCTL_LOG_H

#include <errno.h>

#include "util/text.h"

/* Error codes that a command may return in addition to errno values. */
constexpr int EUNHEALTHY = 1000;
/* Not EIO, which a server may return transiently. Must fit in a child's exit status. */
constexpr int EDISKFAILED = 200;
/* Not EINVAL, which apply --wait does not retry: a local address may be assigned late in boot. */
constexpr int EAMBIGUOUS = 201;

/* A failing function calls log_error() once, and its callers propagate the negative errno. */
[[gnu::format(printf, 2, 3)]]
int log_error(int error, const char *template, ...);

[[gnu::format(printf, 1, 2)]]
void log_notice(const char *template, ...);

void log_suppress_duplicates(void);
struct list *log_redirect(struct list *messages);
int convert_to_local_error(int result);
bool is_unreachable(int result);
int get_exit_status(int result);

/* Stores @next in *@result unless that already holds an error. */
static inline void keep_first_error(int *result, int next)
{
	if (!*result)
		*result = next;
}

#endif
