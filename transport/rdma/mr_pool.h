/* SPDX-License-Identifier: GPL-2.0-or-later */
/* A client's memory regions (MRs), in any protocol: one per op, with an rkey for that op only. */
#ifndef TRS_MR_POOL_H
#define TRS_MR_POOL_H

#include "conn.h"
#include "dma.h"

int trs_mr_pool_start(struct trs_conn *conn);
void trs_mr_pool_destroy(struct trs_conn *conn);
struct ib_mr *trs_mr_pool_get(struct trs_conn *conn);
/* Maps @op's pages under op->mr and fills @wr. If it fails, @op can be retried. */
bool trs_mr_map(struct trs_conn *conn, struct trs_op *op, struct ib_reg_wr *wr);
/* Unmaps @op's pages, and returns op->mr, if set, to the pool. */
void trs_mr_unmap(struct trs_conn *conn, struct trs_op *op);

static inline bool trs_mr_pool_is_empty(const struct trs_conn *conn)
{
	return list_empty_careful(&to_rdma_conn(conn)->mr_pool.free_mrs);
}

/*
 * For the empty pool of a connection that has not stopped. handle_new_mr() follows for each new
 * MR. Forward progress never depends on that, since every MR is returned.
 */
static inline void trs_mr_pool_grow(struct trs_conn *conn)
{
	queue_work(to_rdma_link(conn->link)->wq, &to_rdma_conn(conn)->mr_pool.grow_work);
}

#endif
