// SPDX-License-Identifier: GPL-2.0-or-later
/* A client's queue pair: its waiting ops, and the responses that it receives. */
#include "../../trace.h"
#include "admin.h"
#include "client.h"
#include "login.h"
#include "probe.h"
#include "request.h"
#include "send.h"
#include "session.h"

static int start_queue(struct trs_rtrs_queue *queue)
{
	struct trs_rtrs_client_queue *client = to_client_queue(queue);

	INIT_LIST_HEAD(&client->admin_cmds);
	INIT_LIST_HEAD(&client->to_invalidate);
	INIT_LIST_HEAD(&client->starved_node);
	INIT_LIST_HEAD(&client->admin_waiter_node);
	return trs_mr_pool_start(queue->conn) ?:
	       (queue->conn->index ? 0 : trs_rtrs_client_link_start(queue));
}

bool trs_rtrs_send(struct trs_conn *conn, struct list_head *ops)
{
	struct trs_rtrs_queue *queue = conn->state;
	struct trs_op *op, *next;
	LIST_HEAD(done);
	bool is_accepted;

	spin_lock_bh(&queue->lock);
	is_accepted = !trs_rtrs_has_stopped(queue);
	if (likely(is_accepted)) {
		list_for_each_entry_safe(op, next, ops, node) {
			op->status = 0;
			*to_rdma_op(op) = (struct trs_rdma_op) {};
			if (unlikely(op->cmd.code == TRS_FENCE))
				trs_rtrs_set_probe_route(conn->link);
			list_move_tail(&op->node, op->admin_cmd ?
				       &to_client_queue(queue)->admin_cmds : &queue->waiting);
		}
		trs_rtrs_flush_locked(queue, &done);
	}
	spin_unlock_bh(&queue->lock);
	trs_rtrs_complete_ops(queue, &done);
	return is_accepted;
}

static void run_queue_work(struct trs_rtrs_queue *queue)
{
	trs_rtrs_flush_send_queue(queue, NULL);
	trs_rtrs_advance_waiter(queue);
}

static int post_io(struct trs_rtrs_queue *queue, struct trs_op *op)
{
	struct trs_rtrs_client_link *link_state = queue->link->state;
	unsigned int nents = op->cmd.code == TRS_WRITE ? trs_op_count_segments(queue->conn, op) : 0;
	struct trs_rtrs_request request;
	u32 device, slot;
	int err;

	if (!trs_rtrs_can_post(queue, nents, op->cmd.code == TRS_READ))
		return -EBUSY;
	err = trs_rtrs_alloc_chunk(queue, op, &device);
	if (err)
		return err;
	slot = op->tag * TRS_RTRS_IO_SLOT;
	trs_rnbd_encode_io(&op->cmd, device,
			   trs_rtrs_sync_for_cpu(queue->link, &link_state->slots, slot,
						 TRS_RTRS_IO_SLOT),
			   &request);
	if (likely(trs_rtrs_post_request(queue, op, &request, slot)))
		return 0;
	/* So that the disk retries it in smaller parts. */
	op->data_mode = TRS_DATA_BULK;
	return -EAGAIN;
}

static void post_pending_ops(struct trs_rtrs_queue *queue, struct list_head *done)
{
	struct trs_rtrs_client_queue *client = to_client_queue(queue);
	struct trs_op *op, *next;
	int err;

	list_for_each_entry_safe(op, next, &client->to_invalidate, node) {
		if (!trs_rtrs_has_sq_space(queue, 1))
			return;
		list_del(&op->node);
		trs_rtrs_add_wr(queue, IB_WR_LOCAL_INV)->wr.ex.invalidate_rkey =
			to_rdma_op(op)->mr->rkey;
		trs_rtrs_end_wr_chain(queue, &to_rdma_op(op)->cqe);
	}
	if (unlikely(!list_empty(&client->admin_cmds)))
		trs_rtrs_post_admin_cmds(queue, done);
	list_for_each_entry_safe(op, next, &queue->waiting, node) {
		err = post_io(queue, op);
		if (err == -EBUSY)
			return;
		if (unlikely(err)) {
			op->status = err;
			list_move_tail(&op->node, done);
		}
	}
}

static const char *handle_response(struct trs_rtrs_queue *queue, const struct ib_wc *wc,
				   const void *data, struct list_head *done)
{
	struct trs_rtrs_client_queue *client = to_client_queue(queue);
	struct trs_rtrs_client_link *link_state = queue->link->state;
	u32 immediate = be32_to_cpu(wc->ex.imm_data), chunk;
	int status = trs_rtrs_decode_response(immediate, &chunk);
	u32 signal = immediate >> TRS_RTRS_PAYLOAD_BITS;
	struct trs_op *op = chunk < link_state->nr_chunks ? client->ops[chunk] : NULL;
	struct trs_rdma_op *rdma_op = to_rdma_op(op);
	const char *error_message = NULL;
	u8 event = PENDING_REPLY;

	if (signal != TRS_RTRS_RESPONSE && signal != TRS_RTRS_RESPONSE_INV)
		return "unknown type in the immediate data";
	if (!op || !(rdma_op->pending_events & PENDING_REPLY))
		return "a response for a chunk with no outstanding request";
	if (link_state->geometry.new_keys)
		error_message = trs_rtrs_decode_new_key(data,
							wc->opcode == IB_WC_RECV ? wc->byte_len : 0,
							chunk, &link_state->chunks[chunk].key);
	if (error_message)
		return error_message;
	/* Trust the invalidation that the adapter reported, not the server's immediate. */
	if (rdma_op->mr && client->has_invalidated && client->invalidated == rdma_op->mr->rkey)
		event |= PENDING_INVALIDATION;
	else if (rdma_op->mr)
		list_add_tail(&op->node, &client->to_invalidate);
	client->has_invalidated = false;
	op->status = status == -ESTALE && !op->admin_cmd ? TRS_HANDLE_CLOSED : status;
	trace_trs_reply(queue->conn, op);
	trs_rtrs_clear_pending_event(queue, op, event, done);
	return NULL;
}

static const char *handle_message(struct trs_rtrs_queue *queue, const struct ib_wc *wc,
				  const void *data)
{
	struct trs_rtrs_client_queue *client = to_client_queue(queue);
	const char *error_message;
	LIST_HEAD(done);

	if (wc->wc_flags & IB_WC_WITH_INVALIDATE) {
		client->has_invalidated = true;
		client->invalidated = wc->ex.invalidate_rkey;
		return NULL;
	}
	if (!(wc->wc_flags & IB_WC_WITH_IMM))
		return "no immediate data";
	spin_lock_bh(&queue->lock);
	error_message = handle_response(queue, wc, data, &done);
	trs_rtrs_flush_locked(queue, &done);
	spin_unlock_bh(&queue->lock);
	trs_rtrs_complete_ops(queue, &done);
	return error_message;
}

static void complete_ops(struct trs_rtrs_queue *queue, struct list_head *done)
{
	queue->link->events->done(queue->link, queue->conn->index, done);
}

static void release_drained_ops(struct trs_rtrs_queue *queue)
{
	struct trs_rtrs_client_queue *client = to_client_queue(queue);
	struct trs_rtrs_client_link *link_state = queue->link->state;
	struct trs_op *op;
	unsigned int chunk;
	LIST_HEAD(done);

	spin_lock_bh(&queue->lock);
	for (chunk = 0; chunk < link_state->nr_chunks; chunk++) {
		op = client->ops[chunk];
		if (op) {
			op->status = TRS_LOST;
			trs_rtrs_release_request(queue, op, &done);
		}
	}
	if (!queue->conn->index && link_state->login)
		list_add(&link_state->login->node, &client->admin_cmds);
	list_splice_tail_init(&client->admin_cmds, &queue->waiting);
	list_for_each_entry(op, &queue->waiting, node) {
		op->status = TRS_UNSENT;
		if (op->admin_cmd)
			trs_rtrs_cancel_admin_cmd(queue->link->session_state, op);
	}
	list_splice_tail_init(&queue->waiting, &done);
	spin_unlock_bh(&queue->lock);
	trs_rtrs_complete_ops(queue, &done);
}

const struct trs_rtrs_role_ops trs_rtrs_client_role_ops = {
	.queue_size = sizeof(struct trs_rtrs_client_queue),
	.start = start_queue,
	.handle_info = trs_rtrs_handle_info_response,
	.handle_message = handle_message,
	.post = post_pending_ops,
	.complete_ops = complete_ops,
	.work = run_queue_work,
	.stop = trs_rtrs_remove_waiter,
	.drained = release_drained_ops,
	.link_drained = trs_rtrs_client_link_drained,
	.link_free = trs_rtrs_client_link_free,
};
