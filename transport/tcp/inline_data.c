// SPDX-License-Identifier: GPL-2.0-or-later
/* A server's buffers for inline writes. They are charged to the memory budget. */
#include <linux/gfp.h>
#include <linux/sizes.h>

#include "../budget.h"
#include "inline_data.h"
#include "pdu.h"

/* The largest size that the page allocator caches for each CPU. */
#define CHUNK_SIZE	SZ_32K

struct inline_data {
	struct scatterlist chunks[TRS_MAX_INLINE_WRITE / CHUNK_SIZE];
	unsigned int nr_chunks;
	u32 charged_bytes;
};

static_assert(sizeof(struct inline_data) <= sizeof_field(struct trs_server_op, transport_data));

static struct inline_data *to_inline_data(struct trs_op *op)
{
	return (struct inline_data *)container_of(op, struct trs_server_op, op)->transport_data;
}

void trs_free_inline_data(struct trs_op *op)
{
	struct inline_data *data = to_inline_data(op);

	if (!data->charged_bytes)
		return;
	while (data->nr_chunks) {
		struct scatterlist *chunk = &data->chunks[--data->nr_chunks];

		__free_pages(sg_page(chunk), get_order(chunk->length));
	}
	trs_budget_uncharge(data->charged_bytes);
	data->charged_bytes = 0;
}

/* Sets op->sg, unless that would have to wait or exceed the budget. */
void trs_alloc_inline_data(struct trs_op *op)
{
	u32 size = PAGE_SIZE << get_order(op->cmd.len), offset;
	struct inline_data *data = to_inline_data(op);

	if (!trs_budget_charge(size, false))
		return;
	data->charged_bytes = size;
	sg_init_marker(data->chunks, DIV_ROUND_UP(op->cmd.len, CHUNK_SIZE));
	for (offset = 0; offset < op->cmd.len; offset += CHUNK_SIZE) {
		u32 len = min_t(u32, op->cmd.len - offset, CHUNK_SIZE);
		struct page *page = alloc_pages(GFP_NOWAIT | __GFP_NOWARN | __GFP_NOMEMALLOC |
						__GFP_COMP, get_order(len));

		if (!page) {
			trs_free_inline_data(op);
			return;
		}
		sg_set_page(&data->chunks[data->nr_chunks++], page, len, 0);
	}
	op->sg = data->chunks;
	op->nents = data->nr_chunks;
}
