/* SPDX-License-Identifier: GPL-2.0-or-later */
/* Conversion of addresses to and from the RDMA CM. */
#ifndef TRS_RDMA_CM_ADDRESS_H
#define TRS_RDMA_CM_ADDRESS_H

#include <rdma/rdma_cm.h>

#include "../link_types.h"

bool trs_rdma_resolve_source(struct trs_route *route);
int trs_route_to_sockaddrs(const struct trs_route *route, u16 port,
			   const struct trs_link_settings *settings, struct sockaddr_storage *src,
			   struct sockaddr_storage *dst);
int trs_apply_link_settings(struct trs_link *link, struct rdma_cm_id *cm_id);
void trs_make_wildcard_sockaddr(int family, u16 port, struct sockaddr_storage *ss);
void trs_route_from_cm(struct trs_route *route, const struct rdma_cm_id *cm_id, bool is_server);
bool trs_origin_from_cm(struct trs_origin *origin, struct rdma_cm_id *cm_id,
			const struct trs_addr *addr);

#endif
