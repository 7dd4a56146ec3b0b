// SPDX-License-Identifier: GPL-2.0-or-later
/*
 * The DMA mapping of an op's data.
 *
 * swiotlb cannot map a segment above dma_max_mapping_size(), and keeps only whole pages aligned,
 * while an MR needs its segments to meet at page boundaries. For a device that bounces, an op with
 * such segments is mapped through a staging list. That list splits the large segments, and replaces
 * a partial first and last page with whole pages that hold a copy. op->sg stays as it is, since a
 * retry may use another device.
 */
#include <linux/mempool.h>

#include "dma.h"

#define STAGING_PAGES		3	/* the structure, its head and its tail */
#define RESERVED_STAGINGS	4

static_assert(sizeof(struct trs_staging) <= PAGE_SIZE);

static mempool_t *staging_pool;

int trs_dma_init(void)
{
	staging_pool = mempool_create_page_pool(RESERVED_STAGINGS * STAGING_PAGES, 0);
	return staging_pool ? 0 : -ENOMEM;
}

void trs_dma_exit(void)
{
	mempool_destroy(staging_pool);
}

/*
 * Splits @len bytes of @op, from byte @skip, into segments of at most @max_size that meet at page
 * boundaries. Returns their number, and stores them from @next on unless that is NULL.
 */
static unsigned int split_segments(const struct trs_op *op, u32 skip, u32 len, u32 max_size,
				   struct scatterlist **next)
{
	struct scatterlist *sg = op->sg;
	unsigned int count;
	u32 size;

	for (count = 0; len; count++, skip += size, len -= size) {
		for (; skip >= sg->length; sg = sg_next(sg))
			skip -= sg->length;
		size = min3(len, sg->length - skip,
			    max_size - (u32)offset_in_page(sg->offset + skip));
		if (next) {
			sg_set_page(*next, sg_page(sg), size, sg->offset + skip);
			*next = sg_next(*next);
		}
	}
	return count;
}

/* The maximum entries of a mapping that is not for an MR. */
unsigned int trs_op_count_segments(const struct trs_conn *conn, const struct trs_op *op)
{
	const struct trs_adapter_config *config = trs_conn_config(conn);

	if (likely(!config->bounces) || op->admin_cmd)
		return op->nents;
	return split_segments(op, 0, op->cmd.len, config->max_segment_size, NULL);
}

/* Zeroed, since the remote end can access the whole page. */
static struct page *alloc_staging_page(void)
{
	struct page *page = mempool_alloc(staging_pool, GFP_ATOMIC);

	if (page)
		clear_page(page_address(page));
	return page;
}

static void free_staging(struct trs_staging *staging)
{
	sg_free_table_chained(&staging->table, TRS_STAGING_SEGMENTS);
	mempool_free(staging->head, staging_pool);
	mempool_free(staging->tail, staging_pool);
	mempool_free(virt_to_page(staging), staging_pool);
}

static struct trs_staging *alloc_staging(unsigned int nents, u32 head_len, u32 tail_len)
{
	struct page *page = alloc_staging_page();
	struct trs_staging *staging;

	if (!page)
		return NULL;
	staging = page_address(page);
	staging->head_len = head_len;
	staging->tail_len = tail_len;
	staging->head = head_len ? alloc_staging_page() : NULL;
	staging->tail = tail_len ? alloc_staging_page() : NULL;
	staging->table.sgl = staging->first_chunk;
	if ((staging->head || !head_len) && (staging->tail || !tail_len) &&
	    !sg_alloc_table_chained(&staging->table, nents + !!head_len + !!tail_len,
				    staging->first_chunk, TRS_STAGING_SEGMENTS))
		return staging;
	free_staging(staging);
	return NULL;
}

static void copy_partial_pages(struct trs_op *op, struct trs_staging *staging, bool to_staging)
{
	if (staging->head)
		sg_copy_buffer(op->sg, op->nents,
			       page_address(staging->head) + PAGE_SIZE - staging->head_len,
			       staging->head_len, 0, to_staging);
	if (staging->tail)
		sg_copy_buffer(op->sg, op->nents, page_address(staging->tail), staging->tail_len,
			       op->cmd.len - staging->tail_len, to_staging);
}

/* Sets rdma_op->staging if @op needs it. Returns false if memory is short. */
static bool stage_data(struct trs_conn *conn, struct trs_op *op, enum dma_data_direction dir,
		       bool for_mr)
{
	unsigned int count = trs_op_count_segments(conn, op);
	u32 max_size = trs_conn_config(conn)->max_segment_size;
	u32 head_len = 0, tail_len = 0, body_len;
	struct trs_staging *staging;
	struct scatterlist *next;

	/* The disk's virt_boundary_mask aligns every boundary between two segments. */
	if (for_mr && count > 1) {
		head_len = offset_in_page(-op->sg->offset);
		tail_len = offset_in_page(op->sg->offset + op->cmd.len);
	}
	if (count == op->nents && !head_len && !tail_len)
		return true;
	body_len = op->cmd.len - head_len - tail_len;
	staging = alloc_staging(split_segments(op, head_len, body_len, max_size, NULL), head_len,
				tail_len);
	if (!staging)
		return false;

	next = staging->table.sgl;
	if (head_len) {
		sg_set_page(next, staging->head, PAGE_SIZE, 0);
		next = sg_next(next);
	}
	split_segments(op, head_len, body_len, max_size, &next);
	if (tail_len)
		sg_set_page(next, staging->tail, PAGE_SIZE, 0);
	if (dir == DMA_TO_DEVICE)
		copy_partial_pages(op, staging, true);
	to_rdma_op(op)->staging = staging;
	return true;
}

static unsigned int get_unmapped_nents(const struct trs_op *op)
{
	const struct trs_staging *staging = to_rdma_op(op)->staging;

	return unlikely(staging) ? staging->table.orig_nents : op->nents;
}

/*
 * Sets rdma_op->mapped. Returns false if the swiotlb pool, the IOMMU's address space or memory is
 * exhausted. That is temporary and affects only @op, so it must not fail the link.
 */
bool trs_op_map(struct trs_conn *conn, struct trs_op *op, enum dma_data_direction dir, bool for_mr)
{
	struct trs_rdma_op *rdma_op = to_rdma_op(op);

	lockdep_assert_irqs_enabled();
	if (unlikely(trs_conn_config(conn)->bounces) && !stage_data(conn, op, dir, for_mr))
		return false;
	rdma_op->mapped = ib_dma_map_sg_attrs(trs_conn_device(conn), trs_op_get_mapped_sg(op),
					      get_unmapped_nents(op), dir, DMA_ATTR_NO_WARN);
	if (likely(rdma_op->mapped))
		return true;
	trs_op_unmap(conn, op, dir);
	return false;
}

/* Does nothing if @op is not mapped. */
void trs_op_unmap(struct trs_conn *conn, struct trs_op *op, enum dma_data_direction dir)
{
	struct trs_rdma_op *rdma_op = to_rdma_op(op);

	if (rdma_op->mapped)
		ib_dma_unmap_sg(trs_conn_device(conn), trs_op_get_mapped_sg(op),
				get_unmapped_nents(op), dir);
	if (unlikely(rdma_op->staging)) {
		if (rdma_op->mapped && dir == DMA_FROM_DEVICE && !op->status)
			copy_partial_pages(op, rdma_op->staging, false);
		free_staging(rdma_op->staging);
		rdma_op->staging = NULL;
	}
	rdma_op->mapped = 0;
}
