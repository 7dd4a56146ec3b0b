/* SPDX-License-Identifier: GPL-2.0-or-later */
/* Conversion of addresses to text, and to and from IP socket addresses. */
#ifndef TRS_SOCKADDR_H
#define TRS_SOCKADDR_H

#include <linux/socket.h>

#include "address.h"

#define TRS_ROUTE_TEXT_SIZE	(2 * TRS_ADDR_TEXT_SIZE)
#define TRS_ORIGIN_TEXT_SIZE	(2 * TRS_ADDR_TEXT_SIZE + 32)
#define TRS_NO_SCOPE		(-1)

char *trs_format_addr(const struct trs_addr *addr, char *text);
char *trs_format_endpoint(enum trs_transport_type transport, const struct trs_addr *addr,
			  char *text);
char *trs_format_route(const struct trs_route *route, char *text);
char *trs_format_origin(const struct trs_origin *origin, char *text);

const char *trs_route_complete(struct trs_route *route);
int trs_addr_to_sockaddr(const struct trs_addr *addr, u16 port, struct sockaddr_storage *ss);
void trs_addr_from_sockaddr(struct trs_addr *addr, const struct sockaddr_storage *ss, int ifindex);

#endif
