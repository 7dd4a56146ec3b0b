/* SPDX-License-Identifier: GPL-2.0-or-later */
#define likely(condition)	__builtin_expect(!!(condition), 1)
#define unlikely(condition)	__builtin_expect(!!(condition), 0)
#define WRITE_ONCE(variable, value)	((variable) = (value))
