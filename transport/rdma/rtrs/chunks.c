// SPDX-License-Identifier: GPL-2.0-or-later
/* A server's link: its handshake, and the chunks that it advertises to a client after login. */
#include <linux/highmem.h>
#include <linux/slab.h>
#include <linux/vmalloc.h>

#include "buffer.h"
#include "chunk_table.h"
#include "chunks.h"
#include "send.h"

static unsigned int count_pages(const struct trs_rtrs_server_link *link_state,
				unsigned int nr_chunks)
{
	return nr_chunks * (link_state->chunk_size / PAGE_SIZE);
}

int trs_rtrs_handle_connect_request(struct trs_link *link,
				    const struct trs_connect_request *request)
{
	struct trs_rtrs_server_link *link_state;

	if (link->state)
		return 0;
	if ((request->flags & TRS_RTRS_MUST_JOIN) &&
	    !trs_chunk_table_has_session(&link->name.session))
		return trs_link_fail(link, -ENXIO, "the session to join does not exist");
	/*
	 * A known path with one queue pair is a trs client's probe, which treats an accept as a
	 * fence.
	 */
	if (link->nr_conns == 1 && trs_chunk_table_fail_path(&link->name))
		return trs_link_fail(link, -ECONNRESET, "the path is still closing");
	link_state = kzalloc(sizeof(*link_state), GFP_KERNEL);
	if (!link_state)
		return trs_link_fail(link, -ENOMEM, "out of memory");
	link_state->link = link;
	link->state = link_state;
	link->max_io = trs_get_adapter_config(trs_link_device(link)).rnbd_server_max_io;
	link_state->chunk_size = link->max_io + PAGE_SIZE;
	return 0;
}

void trs_rtrs_fill_accept(struct trs_link *link, struct trs_connect_reply *reply)
{
	reply->queue_depth = cpu_to_le16(TRS_RTRS_DEPTH);
	reply->max_io = cpu_to_le32(link->max_io);
	reply->max_header = cpu_to_le32(PAGE_SIZE);
}

/* Zeroed, since a client may request a write of data that it never sent. */
static int alloc_chunks(struct trs_rtrs_server_link *link_state)
{
	unsigned int nr_pages = count_pages(link_state, TRS_RTRS_DEPTH);

	link_state->chunks = __vmalloc(nr_pages * PAGE_SIZE,
				       GFP_KERNEL | __GFP_ZERO | __GFP_NOWARN);
	if (!link_state->chunks)
		return -ENOMEM;
	link_state->pages = kvmalloc_array(nr_pages, sizeof(*link_state->pages), GFP_KERNEL);
	return link_state->pages ? 0 : -ENOMEM;
}

/* Page by page, so that a request syncs only the pages that it uses. */
static int map_chunks(struct trs_rtrs_server_link *link_state)
{
	struct ib_device *device = trs_link_device(link_state->link);
	unsigned int nr_pages = count_pages(link_state, TRS_RTRS_DEPTH);

	sg_init_table(link_state->pages, nr_pages);
	for (; link_state->nr_mapped < nr_pages; link_state->nr_mapped++) {
		struct page *page = vmalloc_to_page(link_state->chunks +
						    link_state->nr_mapped * PAGE_SIZE);
		u64 dma = ib_dma_map_page(device, page, 0, PAGE_SIZE, DMA_FROM_DEVICE);
		struct scatterlist *sg = &link_state->pages[link_state->nr_mapped];

		if (ib_dma_mapping_error(device, dma))
			return -ENOMEM;
		sg_set_page(sg, page, PAGE_SIZE, 0);
		sg_dma_address(sg) = dma;
		sg_dma_len(sg) = PAGE_SIZE;
	}
	return 0;
}

void trs_rtrs_sync_chunk(struct trs_link *link, unsigned int chunk, bool for_cpu)
{
	struct trs_rtrs_server_link *link_state = link->state;
	u32 len = min_t(u32, link_state->offsets[chunk] + sizeof(struct trs_rtrs_header),
			link_state->chunk_size);
	struct scatterlist *sg = &link_state->pages[count_pages(link_state, chunk)];
	struct scatterlist *end = sg + DIV_ROUND_UP(len, PAGE_SIZE);
	struct ib_device *device = trs_link_device(link);

	for (; sg < end; sg++) {
		if (for_cpu)
			ib_dma_sync_single_for_cpu(device, sg_dma_address(sg), PAGE_SIZE,
						   DMA_FROM_DEVICE);
		else
			ib_dma_sync_single_for_device(device, sg_dma_address(sg), PAGE_SIZE,
						      DMA_FROM_DEVICE);
	}
	if (for_cpu)
		invalidate_kernel_vmap_range(trs_rtrs_get_chunk(link_state, chunk), len);
}

/* Returns the number of MRs, which clients require to divide the number of chunks. */
static int alloc_mrs(struct trs_rtrs_server_link *link_state)
{
	u32 mr_page_size = trs_conn_config(link_state->link->conns[0])->mr_page_size;
	u32 mr_pages_per_chunk = link_state->chunk_size / mr_page_size;
	struct ib_pd *pd = to_rdma_link(link_state->link)->pd;
	u32 max_chunks = pd->device->attrs.max_fast_reg_page_list_len / mr_pages_per_chunk;
	unsigned int chunks_per_mr = rounddown_pow_of_two(min_t(u32, max_chunks, TRS_RTRS_DEPTH));
	unsigned int pages = count_pages(link_state, chunks_per_mr), i;

	for (i = 0; i < TRS_RTRS_DEPTH / chunks_per_mr; i++) {
		struct ib_mr *mr = ib_alloc_mr(pd, IB_MR_TYPE_MEM_REG,
					       chunks_per_mr * mr_pages_per_chunk);

		if (IS_ERR(mr))
			return PTR_ERR(mr);
		link_state->mrs[i] = mr;
		if (ib_map_mr_sg(mr, &link_state->pages[i * pages], pages, NULL,
				 mr_page_size) != pages)
			return -EINVAL;
	}
	return i;
}

static void post_info_response(struct trs_rtrs_queue *queue, unsigned int nr_mrs)
{
	struct trs_rtrs_server_link *link_state = queue->link->state;
	struct trs_rtrs_info_response *info;
	unsigned int i;

	info = trs_rtrs_sync_for_cpu(queue->link, &link_state->info, 0, link_state->info.size);
	info->type = cpu_to_le16(TRS_RTRS_INFO_RESPONSE);
	info->nr_descs = cpu_to_le16(nr_mrs);
	for (i = 0; i < nr_mrs; i++) {
		struct ib_reg_wr *reg = &trs_rtrs_add_wr(queue, IB_WR_REG_MR)->reg;
		struct ib_mr *mr = link_state->mrs[i];

		reg->mr = mr;
		reg->key = mr->rkey;
		reg->access = IB_ACCESS_LOCAL_WRITE | IB_ACCESS_REMOTE_WRITE;
		info->descs[i] = (struct trs_rtrs_desc) {
			cpu_to_le64(mr->iova), cpu_to_le32(mr->rkey), cpu_to_le32(mr->length)
		};
	}
	trs_rtrs_add_wr(queue, IB_WR_SEND);
	trs_rtrs_add_sge(queue,
			 trs_rtrs_sync_for_device(queue->link, &link_state->info, 0,
						  link_state->info.size),
			 link_state->info.size);
	trs_rtrs_end_wr_chain(queue, NULL);
}

/* Responds to the info request. The first queue pair's send queue is still empty, so this fits. */
void trs_rtrs_advertise_chunks(struct trs_rtrs_queue *queue)
{
	struct trs_link *link = queue->link;
	struct trs_rtrs_server_link *link_state = link->state;
	struct trs_rtrs_info_response *info;
	int nr_mrs, err;

	nr_mrs = trs_chunk_table_join(link_state) ?: alloc_chunks(link_state) ?:
		 map_chunks(link_state) ?: alloc_mrs(link_state);
	err = nr_mrs < 0 ? nr_mrs : trs_rtrs_buffer_alloc(link, &link_state->info,
							  struct_size(info, descs, nr_mrs),
							  DMA_TO_DEVICE);
	if (err) {
		trs_link_fail(link, err, "cannot allocate the link's chunks: %pe", ERR_PTR(err));
		return;
	}
	trs_link_record_activity(link);
	/* Pairs with handle_message(). */
	smp_store_release(&link_state->ready, true);
	spin_lock_bh(&queue->lock);
	post_info_response(queue, nr_mrs);
	trs_rtrs_set_state(queue, TRS_QUEUE_LIVE);
	spin_unlock_bh(&queue->lock);
}

void trs_rtrs_server_link_drained(struct trs_link *link)
{
	struct trs_rtrs_server_link *link_state = link->state;
	unsigned int i;

	/* Before any verb, since a client's fence waits for this. */
	if (link_state->chunk_table)
		trs_chunk_table_leave(link_state);
	for (i = 0; i < TRS_RTRS_DEPTH && link_state->mrs[i]; i++)
		ib_dereg_mr(link_state->mrs[i]);
	for (i = 0; i < link_state->nr_mapped; i++)
		ib_dma_unmap_page(trs_link_device(link), sg_dma_address(&link_state->pages[i]),
				  PAGE_SIZE, DMA_FROM_DEVICE);
	kvfree(link_state->pages);
	trs_rtrs_buffer_free(link, &link_state->info);
}

/* Frees the chunks only now, since an op may fetch from its chunk after the drain. */
void trs_rtrs_server_link_free(struct trs_link *link)
{
	struct trs_rtrs_server_link *link_state = link->state;

	vfree(link_state->chunks);
	if (link_state->chunk_table)
		trs_chunk_table_put(link_state->chunk_table);
	kfree(link_state);
}
