// SPDX-License-Identifier: GPL-2.0-or-later
/*
 * A server's RDMA reads and writes.
 *
 * An op moves from to_map (rdma_rw may sleep) to to_post to in_transfer. Its work-request chain is
 * posted in several steps if the send queue is shorter. A read's reply is posted right after its
 * last work request, since the queue pair preserves their order.
 */
#include <linux/sched/mm.h>

#include "../../trace.h"
#include "bulk.h"
#include "response.h"
#include "send.h"

/* Enough to saturate a link, and small enough not to delay a heartbeat for long. */
#define MAX_TRANSFER_BYTES	SZ_2M

static enum dma_data_direction get_dma_direction(const struct trs_op *op)
{
	return op->cmd.code == TRS_READ ? DMA_TO_DEVICE : DMA_FROM_DEVICE;
}

static void fail_fetch(struct trs_native *native, struct trs_op *op, int err)
{
	op->status = err;
	native->link->events->fetched(op);
}

bool trs_bulk_fetch(struct trs_op *op)
{
	struct trs_native *native = op->conn->state;
	bool stopped;

	spin_lock_bh(&native->lock);
	stopped = trs_native_has_stopped(native);
	if (!stopped) {
		list_add_tail(&op->node, &native->to_map);
		queue_work(trs_io_wq, &native->work);
	}
	spin_unlock_bh(&native->lock);
	if (stopped)
		fail_fetch(native, op, -ECONNABORTED);
	return false;
}

/*
 * swiotlb aligns a segment only if it has at least a page, and rdma_rw cannot register a list with
 * a gap. A bulk op's buffer consists of whole pages, so its last segment can be extended.
 */
static void pad_last_segment(struct trs_native *native, struct trs_op *op)
{
	struct scatterlist *last;

	if (likely(!trs_conn_config(native->conn)->bounces) || op->nents == 1)
		return;
	last = &op->sg[op->nents - 1];
	to_server_op(op)->padding_len = PAGE_SIZE - min_t(u32, last->length, PAGE_SIZE);
	last->length += to_server_op(op)->padding_len;
}

static void remove_padding(struct trs_op *op)
{
	op->sg[op->nents - 1].length -= to_server_op(op)->padding_len;
	to_server_op(op)->padding_len = 0;
}

static void exclude_padding(struct ib_send_wr *wr, u32 padding_len)
{
	while (wr->next)
		wr = wr->next;
	wr->sg_list[wr->num_sge - 1].length -= padding_len;
}

static void unmap_transfer(struct trs_native *native, struct trs_op *op)
{
	rdma_rw_ctx_destroy(&to_server_op(op)->rw, trs_conn_qp(native->conn),
			    native->link->hca_port, op->sg, op->nents, get_dma_direction(op));
	remove_padding(op);
}

static void end_transfer(struct trs_native *native, struct trs_op *op)
{
	lockdep_assert_held(&native->lock);
	native->nr_transfers--;
	native->transfer_bytes -= op->cmd.len;
	if (!list_empty(&native->to_map) && !trs_native_has_stopped(native))
		queue_work(trs_io_wq, &native->work);
}

static void transfer_wrs_done(struct ib_cq *cq, struct ib_wc *wc)
{
	struct trs_op *op = trs_wc_to_op(wc);
	struct trs_rdma_server_op *server_op = to_server_op(op);
	struct trs_native *native = trs_cq_native(cq);
	bool finished, is_write = op->cmd.code == TRS_WRITE;

	if (unlikely(wc->status != IB_WC_SUCCESS)) {
		trs_conn_failed(native->conn, "RDMA transfer", wc);
		return;
	}
	if (is_write || native->acks_are_remote)
		trs_conn_record_activity(native->conn);
	spin_lock_bh(&native->lock);
	trace_trs_rdma_done(native->conn, op);
	native->sq_avail += server_op->posted;
	native->stall_ticks = 0;
	server_op->posted = 0;
	finished = !server_op->unposted;
	if (finished) {
		list_del(&server_op->transfer_node);
		unmap_transfer(native, op);
		end_transfer(native, op);
	}
	trs_flush_send_queue(native);
	spin_unlock_bh(&native->lock);
	if (finished && is_write)
		native->link->events->fetched(op);
}

static struct trs_op *start_transfer(struct trs_native *native)
{
	struct trs_op *op = NULL;

	spin_lock_bh(&native->lock);
	if (!trs_native_has_stopped(native) && native->nr_transfers < TRS_MAX_TRANSFERS &&
	    native->transfer_bytes < MAX_TRANSFER_BYTES)
		op = list_first_entry_or_null(&native->to_map, struct trs_op, node);
	if (op) {
		list_del(&op->node);
		native->nr_transfers++;
		native->transfer_bytes += op->cmd.len;
	}
	spin_unlock_bh(&native->lock);
	return op;
}

static void map_transfer(struct trs_native *native, struct trs_op *op)
{
	struct trs_rdma_op *rdma_op = to_rdma_op(op);
	struct trs_rdma_server_op *server_op = to_server_op(op);
	struct ib_qp *qp = trs_conn_qp(native->conn);
	u32 port = native->link->hca_port;
	int err;

	pad_last_segment(native, op);
	err = rdma_rw_ctx_init(&server_op->rw, qp, port, op->sg, op->nents, 0,
			       server_op->remote_addr, server_op->remote_key,
			       get_dma_direction(op));
	rdma_op->cqe.done = transfer_wrs_done;
	if (err >= 0)
		server_op->unposted = rdma_rw_ctx_wrs(&server_op->rw, qp, port,
						      &rdma_op->cqe, NULL);
	else
		remove_padding(op);
	if (unlikely(server_op->padding_len))
		exclude_padding(server_op->unposted, server_op->padding_len);

	spin_lock_bh(&native->lock);
	if (err >= 0)
		list_add_tail(&server_op->transfer_node, &native->to_post);
	else
		end_transfer(native, op);
	spin_unlock_bh(&native->lock);
	if (err >= 0)
		return;
	/* Memory or the swiotlb pool is exhausted; the client will retry. */
	op->status = -EAGAIN;
	if (op->cmd.code == TRS_WRITE)
		native->link->events->fetched(op);
	else
		trs_server_reply(op);
}

void trs_bulk_map(struct trs_native *native)
{
	unsigned int noio = memalloc_noio_save();
	struct trs_op *op;

	while ((op = start_transfer(native)))
		map_transfer(native, op);
	memalloc_noio_restore(noio);
}

static void inner_wr_done(struct ib_cq *cq, struct ib_wc *wc)
{
	if (unlikely(wc->status != IB_WC_SUCCESS))
		trs_conn_failed(cq->cq_context, "RDMA transfer", wc);
}

/* Makes a device with retains_pages copy the data, so that the buffer is free on completion. */
static void signal_rdma_writes(struct ib_send_wr *wr)
{
	static struct ib_cqe cqe = { .done = inner_wr_done };

	for (; wr; wr = wr->next) {
		wr->wr_cqe = &cqe;
		wr->send_flags |= IB_SEND_SIGNALED;
	}
}

static void post_transfer_wrs(struct trs_native *native, struct trs_rdma_server_op *server_op,
			      unsigned int sq_avail)
{
	struct ib_send_wr *first = server_op->unposted, *last = first;

	for (server_op->posted = 1; last->next && server_op->posted < sq_avail; server_op->posted++)
		last = last->next;
	server_op->unposted = last->next;
	last->next = NULL;
	if (native->link->retains_pages && server_op->op.cmd.code == TRS_READ)
		signal_rdma_writes(first);
	last->wr_cqe = &to_rdma_op(&server_op->op)->cqe;
	last->send_flags |= IB_SEND_SIGNALED;
	trace_trs_rdma_post(native->conn, &server_op->op);
	trs_post_send(native, first, server_op->posted);
}

void trs_bulk_post(struct trs_native *native)
{
	struct trs_rdma_server_op *server_op, *next;

	list_for_each_entry_safe(server_op, next, &native->to_post, transfer_node) {
		/* One entry stays free for a message. */
		if (server_op->posted || native->sq_avail < 2 || trs_native_has_stopped(native))
			return;
		/* Send a full message of replies before more read data. */
		if (server_op->op.cmd.code == TRS_READ && trs_replies_fill_message(native))
			return;
		post_transfer_wrs(native, server_op, native->sq_avail - 1);
		if (server_op->unposted)
			return;
		list_move_tail(&server_op->transfer_node, &native->in_transfer);
		if (server_op->op.cmd.code == TRS_READ)
			trs_queue_reply(native, &server_op->op);
	}
}

/* Destroys the transfers' contexts. With no scatterlist entries, that leaves their mappings. */
void trs_bulk_put_mrs(struct trs_native *native)
{
	struct trs_rdma_server_op *server_op;

	list_splice_init(&native->to_post, &native->in_transfer);
	list_for_each_entry(server_op, &native->in_transfer, transfer_node)
		rdma_rw_ctx_destroy(&server_op->rw, trs_conn_qp(native->conn),
				    native->link->hca_port, server_op->op.sg, 0,
				    get_dma_direction(&server_op->op));
}

/* Fails the fetches, and adds to @replies the reads that are on no other list. */
void trs_bulk_drained(struct trs_native *native, struct list_head *replies)
{
	struct trs_rdma_server_op *server_op;
	struct trs_op *op, *next;

	list_for_each_entry(server_op, &native->in_transfer, transfer_node) {
		ib_dma_unmap_sg(trs_conn_device(native->conn), server_op->op.sg,
				server_op->op.nents, get_dma_direction(&server_op->op));
		if (server_op->unposted || server_op->op.cmd.code == TRS_WRITE)
			list_add_tail(&server_op->op.node, &native->to_map);
	}
	list_for_each_entry_safe(op, next, &native->to_map, node) {
		if (op->cmd.code == TRS_WRITE)
			fail_fetch(native, op, -ECONNABORTED);
		else
			list_add_tail(&op->node, replies);
	}
}
