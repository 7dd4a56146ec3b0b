/* SPDX-License-Identifier: GPL-2.0-or-later */
#ifndef SHIM_RDMA_IB_H
#define SHIM_RDMA_IB_H

#include <linux/types.h>
#include <sys/socket.h>

#define cpu_to_be16	htobe16
#define cpu_to_be32	htobe32
#define cpu_to_be64	htobe64

struct sockaddr_ib {
	sa_family_t sib_family;
	__be16 sib_pkey;
	__be32 sib_flowinfo;
	u8 sib_addr[16];
	__be64 sib_sid;
	__be64 sib_sid_mask;
};

#endif
