/* SPDX-License-Identifier: GPL-2.0-or-later */
/* The RDMA transport's part of an op. */
#ifndef TRS_RDMA_OP_H
#define TRS_RDMA_OP_H

#include <rdma/rw.h>

#include "../op.h"

struct trs_staging;

struct trs_rdma_op {
	struct ib_cqe cqe;
	struct trs_staging *staging;	/* see dma.c */
	u16 mapped;			/* entries that are mapped for DMA */

	/* Client */
	u8 pending_events;
	u32 bytes_sent;			/* in earlier fragments */
	struct hlist_node by_tag;
	struct ib_mr *mr;
	const void *reply_data;
};

/* Overlays struct trs_server_op. */
struct trs_rdma_server_op {
	struct trs_op op;
	u64 remote_addr;
	u32 remote_key;
	bool invalidates_key;		/* RTRS: the client requested remote invalidation */
	bool more_fragments;		/* a fragment other than the last */
	void *buffer;			/* holds an inline write's data */
	struct scatterlist inline_sg[2];	/* the second chains to the next fragment */
	struct list_head fragments;	/* all but the last, for TRS_DATA_FRAGMENTED */
	struct list_head transfer_node;
	struct rdma_rw_ctx rw;
	struct ib_send_wr *unposted;
	unsigned int posted;
	u32 padding_len;		/* added to the last segment while it is mapped */
};

static_assert(sizeof(struct trs_rdma_op) <= sizeof_field(struct trs_op, transport_data));
static_assert(sizeof(struct trs_rdma_server_op) <= sizeof(struct trs_server_op));

static inline struct trs_rdma_op *to_rdma_op(const struct trs_op *op)
{
	return (struct trs_rdma_op *)op->transport_data;
}

static inline struct trs_op *from_rdma_op(struct trs_rdma_op *rdma_op)
{
	return container_of((void *)rdma_op, struct trs_op, transport_data);
}

/* For the completion of a work request whose cqe is an op's. */
static inline struct trs_op *trs_wc_to_op(const struct ib_wc *wc)
{
	return from_rdma_op(container_of(wc->wr_cqe, struct trs_rdma_op, cqe));
}

static inline struct trs_rdma_server_op *to_server_op(struct trs_op *op)
{
	return container_of(op, struct trs_rdma_server_op, op);
}

#endif
