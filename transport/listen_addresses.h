/* SPDX-License-Identifier: GPL-2.0-or-later */
#ifndef TRS_LISTEN_ADDRESSES_H
#define TRS_LISTEN_ADDRESSES_H

#include "address.h"

struct trs_listen_address {
	struct trs_addr addr;		/* a GID is for RDMA only */
	bool is_tcp_only;
};

/* The server's addresses that accept paths. */
struct trs_listen_addresses {
	unsigned int count;		/* zero for every address */
	struct trs_listen_address entries[TRS_MAX_LISTEN_ADDRESSES];
};

const char *trs_add_listen_address(struct trs_listen_addresses *addresses, const char *text);
bool trs_listen_address_has_transport(const struct trs_listen_address *address,
				      enum trs_transport_type transport);
bool trs_listen_addresses_accept(const struct trs_listen_addresses *addresses,
				 const struct trs_route *route);

#endif
