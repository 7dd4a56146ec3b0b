/* SPDX-License-Identifier: GPL-2.0-or-later */
/* Stricter than the kernel's, which also take leading zeros and stop at a NUL or a colon. */
#ifndef SHIM_INET_H
#define SHIM_INET_H

#include <arpa/inet.h>
#include <string.h>
#include <linux/types.h>

static inline int shim_pton(int family, const char *text, int len, u8 *bytes, const char **end)
{
	char copy[INET6_ADDRSTRLEN] = "";

	if (len >= (int)sizeof(copy))
		return 0;
	memcpy(copy, text, len);
	*end = text + strlen(copy);
	return inet_pton(family, copy, bytes);
}

static inline int in4_pton(const char *text, int len, u8 *bytes, int delimiter, const char **end)
{
	return shim_pton(AF_INET, text, len, bytes, end);
}

static inline int in6_pton(const char *text, int len, u8 *bytes, int delimiter, const char **end)
{
	return shim_pton(AF_INET6, text, len, bytes, end);
}

#endif
