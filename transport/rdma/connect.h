/* SPDX-License-Identifier: GPL-2.0-or-later */
/* The client's side of connecting a link. */
#ifndef TRS_RDMA_CONNECT_H
#define TRS_RDMA_CONNECT_H

#include "types.h"

int trs_rdma_connect_link(struct trs_link *link, const struct trs_route *route, u16 port,
			  unsigned long timeout);

#endif
