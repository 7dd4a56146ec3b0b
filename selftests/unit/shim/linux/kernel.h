/* SPDX-License-Identifier: GPL-2.0-or-later */
#ifndef SHIM_KERNEL_H
#define SHIM_KERNEL_H

#include <assert.h>
#include <ctype.h>
#include <errno.h>
#include <limits.h>
#include <stdarg.h>
#include <stdio.h>
#include <stdlib.h>
#include <linux/types.h>

#define ARRAY_SIZE(array)	(sizeof(array) / sizeof(*(array)))

/* Like the kernel's, this takes a leading "+" and a trailing newline. */
static inline int kstrtoull(const char *text, unsigned int base, unsigned long long *result)
{
	unsigned long long value;
	char *end;

	text += *text == '+';
	if (!isdigit((u8)*text))
		return -EINVAL;
	errno = 0;
	value = strtoull(text, &end, base);
	if (end[*end == '\n'])
		return -EINVAL;
	if (errno)
		return -ERANGE;
	*result = value;
	return 0;
}

static inline int kstrtouint(const char *text, unsigned int base, unsigned int *result)
{
	unsigned long long value;
	int err = kstrtoull(text, base, &value);

	if (err || value > UINT_MAX)
		return err ?: -ERANGE;
	*result = value;
	return 0;
}

#endif
