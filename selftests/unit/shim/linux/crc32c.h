/* SPDX-License-Identifier: GPL-2.0-or-later */
#ifndef SHIM_CRC32C_H
#define SHIM_CRC32C_H

#include <linux/types.h>

#define CRC32C_POLYNOMIAL	0x82f63b78U

static inline u32 crc32c(u32 crc, const void *data, size_t len)
{
	for (size_t index = 0; index < len; index++) {
		crc ^= ((const u8 *)data)[index];
		for (int bit = 0; bit < 8; bit++)
			crc = crc >> 1 ^ (crc & 1 ? CRC32C_POLYNOMIAL : 0);
	}
	return crc;
}

#endif
