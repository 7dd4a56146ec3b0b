/* SPDX-License-Identifier: GPL-2.0-or-later */
#ifndef TRSCTL_ROUTE_H
#define TRSCTL_ROUTE_H

#include <sys/socket.h>

size_t get_address_size(const struct sockaddr *address);
const unsigned char *get_address_bytes(const struct sockaddr *address);
bool has_route(const char *interface, const struct sockaddr *source,
	       const struct sockaddr *destination);

#endif
