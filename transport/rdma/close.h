/* SPDX-License-Identifier: GPL-2.0-or-later */
/* The teardown of a link. */
#ifndef TRS_RDMA_CLOSE_H
#define TRS_RDMA_CLOSE_H

#include "types.h"

void trs_rdma_close_link(struct trs_link *link);
void trs_rdma_destroy_link(struct trs_link *link);
void trs_rdma_free_link(struct trs_link *link);

#endif
