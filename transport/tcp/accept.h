/* SPDX-License-Identifier: GPL-2.0-or-later */
#ifndef TRS_TCP_ACCEPT_H
#define TRS_TCP_ACCEPT_H

#include <linux/net.h>

#include "../address.h"
#include "../handshake.h"

/* An accepted socket that belongs to no link yet. */
struct trs_incoming {
	struct socket *socket;
	struct trs_route route;
	struct trs_origin origin;
	struct trs_connect_request request;
};

int trs_tcp_receive_request(struct trs_incoming *incoming);
void trs_tcp_join_link(struct trs_incoming *incoming);

#endif
