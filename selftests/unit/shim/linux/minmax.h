/* SPDX-License-Identifier: GPL-2.0-or-later */
#ifndef SHIM_MINMAX_H
#define SHIM_MINMAX_H

#include <sys/param.h>
#include <linux/types.h>

#define min				MIN
#define max				MAX
#define min_t(type, a, b)		min((type)(a), (type)(b))
#define max_t(type, a, b)		max((type)(a), (type)(b))
#define clamp_t(type, value, low, high)	min_t(type, max_t(type, value, low), high)

static inline u32 min_not_zero(u32 a, u32 b)
{
	return a && b ? min(a, b) : max(a, b);
}

#endif
