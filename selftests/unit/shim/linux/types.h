/* SPDX-License-Identifier: GPL-2.0-or-later */
/* This directory has what the driver's pure files need of the kernel, built on the C library. */
#ifndef SHIM_TYPES_H
#define SHIM_TYPES_H

#include_next <linux/types.h>
#include <endian.h>
#include <stdbool.h>
#include <stddef.h>

typedef __u8 u8;
typedef __u16 u16;
typedef __u32 u32;
typedef __u64 u64;
typedef __s32 s32;
typedef __s64 s64;

#define cpu_to_le16	htole16
#define cpu_to_le32	htole32
#define cpu_to_le64	htole64
#define le16_to_cpu	le16toh
#define le32_to_cpu	le32toh
#define le64_to_cpu	le64toh

static inline void le64_add_cpu(__le64 *value, u64 addend)
{
	*value = cpu_to_le64(le64_to_cpu(*value) + addend);
}

#define __printf(text, first)	__attribute__((__format__(printf, text, first)))

#endif
