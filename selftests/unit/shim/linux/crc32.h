/* SPDX-License-Identifier: GPL-2.0-or-later */
#ifndef SHIM_CRC32_H
#define SHIM_CRC32_H

#include <zlib.h>
#include <linux/types.h>

static inline u32 crc32_le(u32 crc, const u8 *data, size_t len)
{
	return ~crc32(~crc, data, len);
}

#endif
