/* SPDX-License-Identifier: GPL-2.0-or-later */
/* The RDMA CM listeners. */
#ifndef TRS_RDMA_LISTEN_H
#define TRS_RDMA_LISTEN_H

#include <linux/types.h>

struct trs_listen_addresses;

int trs_rdma_start_listener(u16 port, const struct trs_listen_addresses *addresses);
void trs_rdma_stop_listener(void);

#endif
