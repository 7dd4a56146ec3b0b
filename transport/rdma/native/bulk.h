/* SPDX-License-Identifier: GPL-2.0-or-later */
/* A server's RDMA reads and writes. */
#ifndef TRS_NATIVE_BULK_H
#define TRS_NATIVE_BULK_H

#include "types.h"

bool trs_bulk_fetch(struct trs_op *op);
void trs_bulk_map(struct trs_native *native);
void trs_bulk_post(struct trs_native *native);
void trs_bulk_put_mrs(struct trs_native *native);
void trs_bulk_drained(struct trs_native *native, struct list_head *replies);

#endif
