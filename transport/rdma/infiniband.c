// SPDX-License-Identifier: GPL-2.0-or-later
/* InfiniBand addressing. Pure: also compiled in user space. */
#include <linux/string.h>
#include <rdma/rdma_user_cm.h>

#include "infiniband.h"

#define SUBNET_PREFIX_SIZE	8
#define TRAFFIC_CLASS_SHIFT	20

/*
 * A port without a link has the default subnet prefix too, and a path keeps its source for good.
 * With the wildcard, the CM selects an active port at each connect.
 */
void trs_ib_source_add_port(struct trs_ib_source *source, const u8 *port_gid, bool is_active)
{
	if (source->has_active_port || memcmp(port_gid, source->dst->bytes, SUBNET_PREFIX_SIZE))
		return;
	source->is_on_subnet = true;
	source->has_active_port = is_active;
	if (is_active)
		memcpy(source->gid, port_gid, sizeof(source->gid));
}

/* Whether a path in the partition @pkey satisfies the session's @option. The default allows any. */
bool trs_pkey_matches_option(u16 pkey, u16 option)
{
	return option == TRS_DEFAULT_PKEY || !((pkey ^ option) & TRS_PKEY_BASE_MASK);
}

/* For an IPv6 or GID source, the CM takes the traffic class of its path query from this field. */
__be32 trs_encode_flowinfo(int tos)
{
	return cpu_to_be32(tos == TRS_DEFAULT_TOS ? 0 : (u32)tos << TRAFFIC_CLASS_SHIFT);
}

void trs_make_ib_sockaddr(const struct trs_addr *addr, u16 port, u16 pkey, int tos,
			  struct sockaddr_ib *sockaddr)
{
	*sockaddr = (struct sockaddr_ib) {
		.sib_family = AF_IB,
		.sib_pkey = cpu_to_be16(pkey),
		.sib_flowinfo = trs_encode_flowinfo(tos),
		.sib_sid = cpu_to_be64((u64)RDMA_PS_IB << 16 | port),
		.sib_sid_mask = cpu_to_be64(~0ULL),
	};
	memcpy(&sockaddr->sib_addr, addr->bytes, sizeof(addr->bytes));
}
