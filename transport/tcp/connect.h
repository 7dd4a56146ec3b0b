/* SPDX-License-Identifier: GPL-2.0-or-later */
#ifndef TRS_TCP_CONNECT_H
#define TRS_TCP_CONNECT_H

#include "../link_types.h"

int trs_tcp_connect_link(struct trs_link *link, const struct trs_route *route, u16 port,
			 unsigned long timeout);

#endif
