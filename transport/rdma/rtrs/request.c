// SPDX-License-Identifier: GPL-2.0-or-later
/*
 * A client's request, from its post to its release.
 *
 * An op's tag is its chunk. It is in ops[] from its post until pending_events is 0. Those events
 * are its response, the completion of the send that gathers its pages, and the invalidation of its
 * MR.
 */
#include "../../trace.h"
#include "admin_response.h"
#include "request.h"
#include "send.h"
#include "session.h"

#define SHORT_QUEUE	8

void trs_rtrs_release_request(struct trs_rtrs_queue *queue, struct trs_op *op,
			      struct list_head *done)
{
	struct trs_rtrs_client_queue *client = to_client_queue(queue);
	struct trs_rtrs_client_link *link_state = queue->link->state;

	lockdep_assert_held(&queue->lock);
	client->ops[op->tag] = NULL;
	client->nr_ops--;
	trs_mr_unmap(queue->conn, op);
	if (unlikely(to_rdma_op(op)->pending_events & PENDING_REPLY))
		__set_bit(op->tag, link_state->unfenced_link->chunks);
	else
		trs_rtrs_free_chunk(queue->link->session_state, op->tag);
	if (unlikely(op->admin_cmd))
		trs_rtrs_complete_admin_cmd(queue, op, done);
	else
		list_add_tail(&op->node, done);
}

void trs_rtrs_clear_pending_event(struct trs_rtrs_queue *queue, struct trs_op *op, u8 event,
				  struct list_head *done)
{
	struct trs_rdma_op *rdma_op = to_rdma_op(op);

	rdma_op->pending_events &= ~event;
	if (!rdma_op->pending_events)
		trs_rtrs_release_request(queue, op, done);
}

/* Completes a write's send, or the invalidation of a read's MR. */
static void complete_send(struct trs_rtrs_queue *queue, struct trs_op *op, struct list_head *done)
{
	trs_rtrs_clear_pending_event(queue, op, PENDING_SEND | PENDING_INVALIDATION, done);
}

static void op_sent(struct ib_cq *cq, struct ib_wc *wc)
{
	trs_rtrs_handle_send_done(cq, wc, complete_send);
}

bool trs_rtrs_can_post(struct trs_rtrs_queue *queue, unsigned int nents, bool needs_mr)
{
	if (!trs_rtrs_has_sq_space(queue, trs_rtrs_count_wrs(trs_conn_cap(queue->conn), nents)))
		return false;
	if (!needs_mr || !trs_mr_pool_is_empty(queue->conn))
		return true;
	trs_mr_pool_grow(queue->conn);
	return false;
}

static bool register_reply(struct trs_rtrs_queue *queue, struct trs_op *op,
			   struct trs_rtrs_request *request)
{
	struct trs_rdma_op *rdma_op = to_rdma_op(op);
	struct ib_reg_wr reg;

	rdma_op->mr = trs_mr_pool_get(queue->conn);
	if (!trs_mr_map(queue->conn, op, &reg))
		return false;
	trs_rtrs_add_wr(queue, IB_WR_REG_MR)->reg = reg;
	/* Remote invalidation costs a message, but local invalidation stalls a deep queue. */
	request->invalidate = to_client_queue(queue)->nr_ops >= SHORT_QUEUE;
	request->reply = (struct trs_rtrs_remote) { rdma_op->mr->iova, rdma_op->mr->rkey };
	request->reply_len = request->data_len;
	rdma_op->pending_events |= PENDING_INVALIDATION;
	return true;
}

static bool map_data(struct trs_rtrs_queue *queue, struct trs_op *op)
{
	to_rdma_op(op)->pending_events |= PENDING_SEND;
	return trs_op_map(queue->conn, op, DMA_TO_DEVICE, false);
}

/*
 * For an op that has its chunk, and its message in the slot that starts at byte @slot. If the data
 * cannot be mapped, frees the chunk and returns false.
 */
bool trs_rtrs_post_request(struct trs_rtrs_queue *queue, struct trs_op *op,
			   struct trs_rtrs_request *request, u32 slot)
{
	struct trs_rdma_op *rdma_op = to_rdma_op(op);
	struct trs_rtrs_client_link *link_state = queue->link->state;
	struct trs_rtrs_remote to = link_state->chunks[op->tag];
	bool gathers = request->data_len && !request->is_read;
	union trs_rtrs_wr *write;
	struct ib_sge tail;

	rdma_op->pending_events = PENDING_REPLY;
	rdma_op->cqe.done = op_sent;
	if (request->data_len &&
	    unlikely(!(gathers ? map_data(queue, op) : register_reply(queue, op, request)))) {
		trs_mr_unmap(queue->conn, op);
		if (op->admin_cmd)
			trs_rtrs_free_admin_chunk(queue->link->session_state, op->tag);
		else
			trs_rtrs_free_chunk(queue->link->session_state, op->tag);
		return false;
	}
	list_del(&op->node);
	to_client_queue(queue)->ops[op->tag] = op;
	to_client_queue(queue)->nr_ops++;
	tail.length = request->message_len;
	tail.length += trs_rtrs_encode_header(request, link_state->slots.data + slot + tail.length);
	tail.addr = trs_rtrs_sync_for_device(queue->link, &link_state->slots, slot, tail.length);
	if (!gathers)
		to.addr += request->data_len;
	write = trs_rtrs_add_write(queue, gathers ? op : NULL, &tail, to);
	write->wr.opcode = IB_WR_RDMA_WRITE_WITH_IMM;
	write->wr.ex.imm_data = cpu_to_be32(op->tag << link_state->offset_bits |
					    (request->data_len + request->message_len));
	trs_rtrs_end_wr_chain(queue, gathers ? &rdma_op->cqe : NULL);
	trace_trs_request(queue->conn, op);
	return true;
}
