// SPDX-License-Identifier: GPL-2.0-or-later
/*
 * A server's requests and their responses.
 *
 * An op's tag is its chunk. The client never retries an error, so a request that cannot run yet
 * stays in its chunk and is decoded from there again.
 */
#include <linux/slab.h>

#include "../../sockaddr.h"
#include "../../trace.h"
#include "../deferred.h"
#include "buffer.h"
#include "chunk_table.h"
#include "chunks.h"
#include "send.h"
#include "server.h"
#include "uuid.h"

#define DEFER_DELAY	(HZ / 100)

static_assert(TRS_ADDR_TEXT_SIZE <= TRS_HOSTNAME_SIZE);

static int start_queue(struct trs_rtrs_queue *queue)
{
	INIT_LIST_HEAD(&to_server_queue(queue)->sending);
	return queue->conn->index ? 0 :
	       trs_rtrs_buffer_alloc(queue->link, &queue->info,
				     sizeof(struct trs_rtrs_info_request), DMA_FROM_DEVICE);
}

static void free_op(struct trs_link *link, struct trs_op *op)
{
	link->events->free_op(op);
	trs_link_put(link);
}

static struct trs_op *alloc_op(struct trs_rtrs_queue *queue, bool is_admin_cmd)
{
	struct trs_op *op = queue->link->events->alloc_op(queue->link);

	if (!op)
		return NULL;
	trs_link_get(queue->link);
	op->conn = queue->conn;
	if (!is_admin_cmd)
		return op;
	op->admin_cmd = kzalloc(sizeof(*op->admin_cmd), GFP_ATOMIC | __GFP_NOWARN);
	if (op->admin_cmd)
		return op;
	free_op(queue->link, op);
	return NULL;
}

/* The host ID derives from the session name, so that a rebooted host regains its disks. */
static const char *handle_info(struct trs_rtrs_queue *queue, u32 len)
{
	const struct trs_rtrs_info_request *info = queue->info.data;
	const char *error_message = trs_rtrs_check_info_request(info, len);
	struct trs_link *link = queue->link;
	struct trs_login_request *login;
	struct trs_op *op;

	if (error_message)
		return error_message;
	op = alloc_op(queue, true);
	if (!op)
		return "out of memory";
	op->cmd.code = TRS_LOGIN;
	login = &op->admin_cmd->request.login;
	strscpy(login->sessname, info->sessname, sizeof(login->sessname));
	trs_format_addr(&link->route.src, login->hostname);
	trs_rtrs_name_to_uuid(login->sessname, "", &login->host_id);
	login->boot_id = link->name.session;
	link->events->request(link, op);
	return NULL;
}

static void defer_request(struct trs_rtrs_queue *queue, unsigned int chunk)
{
	spin_lock_bh(&queue->lock);
	set_bit(chunk, to_server_queue(queue)->deferred);
	if (!trs_rtrs_has_stopped(queue))
		queue_delayed_work(trs_recovery_wq, &queue->work, DEFER_DELAY);
	spin_unlock_bh(&queue->lock);
}

static struct trs_op *decode_op(struct trs_rtrs_queue *queue, const void *data,
				const struct trs_rtrs_request *request)
{
	struct trs_open open;
	struct trs_cmd cmd;
	struct trs_op *op;
	int err = trs_rnbd_decode(data, request, &cmd, &open);

	op = alloc_op(queue, !err && trs_is_admin_cmd(cmd.code));
	if (!op)
		return NULL;
	op->cmd = cmd;
	op->status = err;
	to_server_op(op)->invalidates_key = request->invalidate;
	to_server_op(op)->remote_addr = request->reply.addr;
	to_server_op(op)->remote_key = request->reply.key;
	if (op->admin_cmd)
		op->admin_cmd->request.open = open;
	return op;
}

static void run_request(struct trs_rtrs_queue *queue, unsigned int chunk)
{
	struct trs_link *link = queue->link;
	struct trs_rtrs_server_link *link_state = link->state;
	struct trs_rtrs_request request;
	const char *error_message;
	struct trs_op *op;

	if (unlikely(trs_link_error(link)))
		return;
	error_message = trs_rtrs_decode_request(trs_rtrs_get_chunk(link_state, chunk),
						link_state->chunk_size, link_state->offsets[chunk],
						&request);
	if (unlikely(error_message)) {
		trs_link_fail(link, -EPROTO, "invalid RTRS request: %s", error_message);
		return;
	}
	op = decode_op(queue, trs_rtrs_get_chunk(link_state, chunk), &request);
	if (unlikely(!op || !trs_chunk_begin_request(link_state, chunk))) {
		if (op)
			free_op(link, op);
		defer_request(queue, chunk);
		return;
	}
	op->tag = chunk;
	trace_trs_request(queue->conn, op);
	if (unlikely(op->status || op->cmd.code == TRS_QUERY))
		trs_rtrs_reply(op);
	else
		link->events->request(link, op);
}

static const char *handle_message(struct trs_rtrs_queue *queue, const struct ib_wc *wc,
				  const void *data)
{
	struct trs_rtrs_server_link *link_state = queue->link->state;
	unsigned int bits = trs_rtrs_get_offset_bits(TRS_RTRS_DEPTH);
	u32 immediate = be32_to_cpu(wc->ex.imm_data), chunk = immediate >> bits;

	if (wc->opcode != IB_WC_RECV_RDMA_WITH_IMM || chunk >= TRS_RTRS_DEPTH)
		return "not a request";
	/* Pairs with trs_rtrs_advertise_chunks(). */
	if (!smp_load_acquire(&link_state->ready))
		return "a request before the info exchange";
	if (unlikely(!trs_chunk_set_owner(link_state, chunk)))
		return NULL;
	link_state->offsets[chunk] = immediate & (BIT(bits) - 1);
	trs_rtrs_sync_chunk(queue->link, chunk, true);
	run_request(queue, chunk);
	return NULL;
}

static void run_queue_work(struct trs_rtrs_queue *queue)
{
	struct trs_rtrs_server_link *link_state = queue->link->state;
	unsigned long *deferred = to_server_queue(queue)->deferred;
	unsigned int chunk;

	if (!queue->conn->index && xchg(&link_state->admitted, false))
		trs_rtrs_advertise_chunks(queue);
	for_each_set_bit(chunk, deferred, TRS_RTRS_DEPTH) {
		clear_bit(chunk, deferred);
		run_request(queue, chunk);
	}
}

bool trs_rtrs_fetch(struct trs_op *op)
{
	struct trs_link *link = trs_op_link(op);

	sg_copy_from_buffer(op->sg, op->nents, trs_rtrs_get_chunk(link->state, op->tag),
			    op->cmd.len);
	return true;
}

static void complete_send(struct trs_rtrs_queue *queue, struct trs_op *op, struct list_head *done)
{
	trs_op_unmap(queue->conn, op, DMA_TO_DEVICE);
	list_move(&op->node, done);
}

static void data_sent(struct ib_cq *cq, struct ib_wc *wc)
{
	trs_rtrs_handle_send_done(cq, wc, complete_send);
}

static bool returns_data(const struct trs_op *op)
{
	return !op->status && op->nents && op->cmd.code != TRS_WRITE;
}

static void post_response(struct trs_rtrs_queue *queue, struct trs_op *op, struct list_head *done)
{
	struct trs_rdma_op *rdma_op = to_rdma_op(op);
	struct trs_rtrs_remote to = { to_server_op(op)->remote_addr,
				      to_server_op(op)->remote_key };
	bool invalidates_key = to_server_op(op)->invalidates_key;

	if (rdma_op->mapped)
		trs_rtrs_add_write(queue, op, NULL, to);
	if (invalidates_key)
		trs_rtrs_add_wr(queue, IB_WR_SEND_WITH_INV)->wr.ex.invalidate_rkey = to.key;
	trs_rtrs_sync_chunk(queue->link, op->tag, false);
	trs_rtrs_add_signal(queue, trs_rtrs_encode_response(op->tag, op->status, invalidates_key));
	rdma_op->cqe.done = data_sent;
	trs_rtrs_end_wr_chain(queue, rdma_op->mapped ? &rdma_op->cqe : NULL);
	trace_trs_reply(queue->conn, op);
	list_move_tail(&op->node, rdma_op->mapped ? &to_server_queue(queue)->sending : done);
}

/* A response whose data cannot be mapped moves behind the others, and is retried. */
static void post_pending_ops(struct trs_rtrs_queue *queue, struct list_head *done)
{
	struct trs_op *op, *next, *unmappable = NULL;

	list_for_each_entry_safe(op, next, &queue->waiting, node) {
		unsigned int nr_wrs = trs_rtrs_count_wrs(trs_conn_cap(queue->conn), op->nents);

		if (!trs_rtrs_has_sq_space(queue, nr_wrs))
			break;
		if (returns_data(op) &&
		    unlikely(unmappable || !trs_op_map(queue->conn, op, DMA_TO_DEVICE, false))) {
			unmappable = unmappable ?: op;
			continue;
		}
		to_server_queue(queue)->nr_waiting--;
		post_response(queue, op, done);
	}
	if (likely(!unmappable) || trs_rtrs_has_stopped(queue))
		return;
	list_move_tail(&unmappable->node, &queue->waiting);
	queue_delayed_work(trs_recovery_wq, &queue->work, DEFER_DELAY);
}

/* The reply overwrites op->admin_cmd->request. */
static void encode_admin_response(struct trs_op *op)
{
	union trs_rnbd_reply *reply = (void *)&op->admin_cmd->request;
	u32 len = trs_rnbd_encode_reply(&op->cmd, &op->admin_cmd->response.disk,
					trs_op_link(op)->max_io, reply);

	sg_init_one(to_server_op(op)->inline_sg, reply, len);
	op->sg = to_server_op(op)->inline_sg;
	op->nents = len ? 1 : 0;
}

/* A rejected client gets no response; its link is closed. */
static void complete_login(struct trs_rtrs_queue *queue, struct trs_op *op)
{
	struct trs_rtrs_server_link *link_state = queue->link->state;

	if (op->status)
		trs_link_fail(queue->link, op->status, "%s", op->admin_cmd->response.error_message);
	spin_lock_bh(&queue->lock);
	if (!op->status && !trs_rtrs_has_stopped(queue)) {
		WRITE_ONCE(link_state->admitted, true);
		trs_rtrs_schedule_work(queue);
	}
	spin_unlock_bh(&queue->lock);
	free_op(queue->link, op);
}

void trs_rtrs_reply(struct trs_op *op)
{
	struct trs_rtrs_queue *queue = op->conn->state;
	LIST_HEAD(done);

	if (trs_must_defer_response()) {
		trs_defer_response(op);
		return;
	}
	if (unlikely(op->cmd.code == TRS_LOGIN)) {
		complete_login(queue, op);
		return;
	}
	trs_chunk_end_request(queue->link->state, op->tag, op->status != -EAGAIN);
	if (unlikely(op->status == -EAGAIN)) {
		defer_request(queue, op->tag);
		free_op(queue->link, op);
		return;
	}
	if (unlikely(op->admin_cmd) && !op->status)
		encode_admin_response(op);
	/* Once the lock is dropped, a completion may free the op, and with it the link. */
	rcu_read_lock();
	spin_lock_bh(&queue->lock);
	if (unlikely(++to_server_queue(queue)->nr_waiting > TRS_RTRS_DEPTH))
		trs_link_fail(queue->link, -EPROTO, "outstanding requests exceed the %u chunks",
			      TRS_RTRS_DEPTH);
	/* An error caused by detaching the path must not reach the client. */
	if (trs_rtrs_has_stopped(queue) || trs_link_error(queue->link))
		list_add_tail(&op->node, &done);
	else
		list_add_tail(&op->node, &queue->waiting);
	trs_rtrs_flush_locked(queue, &done);
	spin_unlock_bh(&queue->lock);
	trs_rtrs_complete_ops(queue, &done);
	rcu_read_unlock();
}

static void complete_ops(struct trs_rtrs_queue *queue, struct list_head *done)
{
	struct trs_link *link = queue->link;
	struct trs_op *op, *next;

	list_for_each_entry_safe(op, next, done, node)
		free_op(link, op);
}

static void release_drained_ops(struct trs_rtrs_queue *queue)
{
	struct list_head *sending = &to_server_queue(queue)->sending;
	struct trs_op *op;

	list_for_each_entry(op, sending, node)
		trs_op_unmap(queue->conn, op, DMA_TO_DEVICE);
	complete_ops(queue, sending);
	complete_ops(queue, &queue->waiting);
}

const struct trs_rtrs_role_ops trs_rtrs_server_role_ops = {
	.queue_size = sizeof(struct trs_rtrs_server_queue),
	.start = start_queue,
	.handle_info = handle_info,
	.handle_message = handle_message,
	.post = post_pending_ops,
	.complete_ops = complete_ops,
	.work = run_queue_work,
	.drained = release_drained_ops,
	.link_drained = trs_rtrs_server_link_drained,
	.link_free = trs_rtrs_server_link_free,
};
