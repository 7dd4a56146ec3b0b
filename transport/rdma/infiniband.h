/* SPDX-License-Identifier: GPL-2.0-or-later */
/* InfiniBand addressing: the source port, the partition and the traffic class of a path. */
#ifndef TRS_RDMA_INFINIBAND_H
#define TRS_RDMA_INFINIBAND_H

#include <rdma/ib.h>

#include "../address.h"

/* The search for the source of a path to @dst, among the ports offered so far. */
struct trs_ib_source {
	const struct trs_addr *dst;
	bool is_on_subnet;	/* a port in any state has the subnet prefix of dst */
	bool has_active_port;
	u8 gid[16];		/* of the first such active port; otherwise the wildcard */
};

void trs_ib_source_add_port(struct trs_ib_source *source, const u8 *port_gid, bool is_active);
bool trs_pkey_matches_option(u16 pkey, u16 option);
__be32 trs_encode_flowinfo(int tos);
void trs_make_ib_sockaddr(const struct trs_addr *addr, u16 port, u16 pkey, int tos,
			  struct sockaddr_ib *sockaddr);

#endif
