/* SPDX-License-Identifier: GPL-2.0-or-later */
/* The DMA mapping of an op's data. */
#ifndef TRS_RDMA_DMA_H
#define TRS_RDMA_DMA_H

#include "types.h"

#define TRS_STAGING_SEGMENTS	64

/* Replaces op->sg for one mapping. It occupies a page. */
struct trs_staging {
	struct sg_table table;
	struct page *head, *tail;	/* copies of a partial first and last page, or NULL */
	u32 head_len, tail_len;
	struct scatterlist first_chunk[TRS_STAGING_SEGMENTS];
};

int trs_dma_init(void);
void trs_dma_exit(void);
unsigned int trs_op_count_segments(const struct trs_conn *conn, const struct trs_op *op);
bool trs_op_map(struct trs_conn *conn, struct trs_op *op, enum dma_data_direction dir, bool for_mr);
void trs_op_unmap(struct trs_conn *conn, struct trs_op *op, enum dma_data_direction dir);

/* The list whose first rdma_op->mapped entries have the DMA addresses. */
static inline struct scatterlist *trs_op_get_mapped_sg(const struct trs_op *op)
{
	const struct trs_staging *staging = to_rdma_op(op)->staging;

	return unlikely(staging) ? staging->table.sgl : op->sg;
}

/* Where the data starts in the first of those entries. Zero unless it was mapped for an MR. */
static inline unsigned int trs_op_get_mapped_offset(const struct trs_op *op)
{
	const struct trs_staging *staging = to_rdma_op(op)->staging;

	return unlikely(staging) && staging->head ? PAGE_SIZE - staging->head_len : 0;
}

#endif
