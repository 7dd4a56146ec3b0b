// SPDX-License-Identifier: GPL-2.0-or-later
/*
 * A server's requests and their responses.
 *
 * An inline write for which no buffer is available is discarded, and passed on with no data. The
 * export then fetches it like a bulk write, into a buffer that it can wait for.
 */
#include <linux/slab.h>

#include "../native/wire.h"
#include "../trace.h"
#include "inline_data.h"
#include "server.h"

static int handle_request(struct trs_tcp_conn *tcp, const struct trs_pdu *pdu)
{
	struct trs_receiver *receiver = &tcp->receiver;
	struct trs_link *link = tcp->link;
	struct trs_op *op;

	if (unlikely(le64_to_cpu(pdu->tag) != ++receiver->last_tag))
		return trs_link_fail(link, -EPROTO,
				     "invalid request: repeated or skipped tag (%llu, expected %llu)",
				     le64_to_cpu(pdu->tag), receiver->last_tag);
	if (unlikely(READ_ONCE(tcp->nr_outstanding) + receiver->nr_ops >= TRS_MAX_OUTSTANDING))
		return trs_link_fail(link, -EPROTO,
				     "invalid request: too many outstanding requests (maximum %u)",
				     TRS_MAX_OUTSTANDING);
	op = link->events->alloc_op(link);
	if (unlikely(!op))
		return trs_link_fail(link, -ENOMEM, "out of memory");
	trs_pdu_decode_cmd(pdu, &op->cmd);
	op->conn = tcp->conn;
	op->tag = receiver->last_tag;
	receiver->op = op;
	if (unlikely(trs_is_admin_cmd(op->cmd.code))) {
		op->admin_cmd = kzalloc(sizeof(*op->admin_cmd), GFP_ATOMIC | __GFP_NOWARN);
		if (!op->admin_cmd)
			return trs_link_fail(link, -ENOMEM, "out of memory");
	} else if (op->cmd.code == TRS_WRITE && !(pdu->flags & TRS_PDU_NO_DATA)) {
		trs_alloc_inline_data(op);
	}
	receiver->cursor = trs_get_op_cursor(op, false);
	return 0;
}

/* The op stays in the list until its data is complete, so that a close finds it. */
static int handle_data(struct trs_tcp_conn *tcp, const struct trs_pdu *pdu)
{
	unsigned long flags;
	struct trs_op *op;

	spin_lock_irqsave(&tcp->lock, flags);
	op = list_first_entry_or_null(&tcp->fetching, struct trs_op, node);
	spin_unlock_irqrestore(&tcp->lock, flags);
	if (!op || op->tag != le64_to_cpu(pdu->tag) || op->cmd.len != le32_to_cpu(pdu->len))
		return trs_link_fail(tcp->link, -EPROTO,
				     "invalid request: DATA (tag %llu, %u bytes) does not match the oldest FETCH",
				     le64_to_cpu(pdu->tag), le32_to_cpu(pdu->len));
	tcp->receiver.cursor = trs_get_op_cursor(op, false);
	return 0;
}

/* Handles a header. For a request it sets receiver.op. Returns an errno if the link has failed. */
int trs_tcp_handle_client_pdu(struct trs_tcp_conn *tcp, const struct trs_pdu *pdu)
{
	return pdu->code == TRS_PDU_DATA ? handle_data(tcp, pdu) : handle_request(tcp, pdu);
}

/* For a complete PDU that set no receiver.op. */
void trs_tcp_end_client_pdu(struct trs_tcp_conn *tcp, const struct trs_pdu *pdu)
{
	unsigned long flags;
	struct trs_op *op;

	if (pdu->code != TRS_PDU_DATA)
		return;
	spin_lock_irqsave(&tcp->lock, flags);
	op = list_first_entry(&tcp->fetching, struct trs_op, node);
	list_del(&op->node);
	tcp->fetch_stall_ticks = 0;
	spin_unlock_irqrestore(&tcp->lock, flags);
	tcp->link->events->fetched(op);
}

/* Passes the ops of receiver.ops to the link's owner. */
void trs_tcp_dispatch_requests(struct trs_tcp_conn *tcp)
{
	struct trs_op *op, *next;
	unsigned long flags;

	spin_lock_irqsave(&tcp->lock, flags);
	tcp->nr_ops += tcp->receiver.nr_ops;
	tcp->nr_outstanding += tcp->receiver.nr_ops;
	spin_unlock_irqrestore(&tcp->lock, flags);
	list_for_each_entry_safe(op, next, &tcp->receiver.ops, node) {
		trace_trs_request(tcp->conn, op);
		tcp->link->events->request(tcp->link, op);
	}
}

/* Returns false if the connection has stopped. */
static bool enqueue_op(struct trs_tcp_conn *tcp, struct trs_op *op, struct list_head *queue)
{
	unsigned long flags;
	bool is_queued;

	spin_lock_irqsave(&tcp->lock, flags);
	is_queued = !trs_tcp_has_stopped(tcp);
	if (likely(is_queued)) {
		list_add_tail(&op->node, queue);
		trs_tcp_schedule_work(tcp);
	}
	spin_unlock_irqrestore(&tcp->lock, flags);
	return is_queued;
}

/* The last op of a drained connection drops the reference from trs_tcp_release_server_ops(). */
static void account_freed_ops(struct trs_tcp_conn *tcp, unsigned int count)
{
	unsigned long flags;
	bool is_last;

	spin_lock_irqsave(&tcp->lock, flags);
	tcp->nr_ops -= count;
	is_last = count && !tcp->nr_ops && tcp->state == TRS_QUEUE_DRAINED;
	spin_unlock_irqrestore(&tcp->lock, flags);
	if (is_last)
		trs_link_put(tcp->link);
}

static void fail_fetch(struct trs_op *op)
{
	op->status = -ECONNRESET;
	trs_op_link(op)->events->fetched(op);
}

bool trs_tcp_fetch_write_data(struct trs_op *op)
{
	struct trs_tcp_conn *tcp = to_tcp_conn(op->conn);

	if (!enqueue_op(tcp, op, &tcp->fetch_queue))
		fail_fetch(op);
	return false;
}

void trs_tcp_send_response(struct trs_op *op)
{
	struct trs_tcp_conn *tcp = to_tcp_conn(op->conn);

	trs_free_inline_data(op);
	if (likely(enqueue_op(tcp, op, &tcp->queue)))
		return;
	tcp->link->events->free_op(op);
	account_freed_ops(tcp, 1);
}

void trs_tcp_send_async_event(struct trs_link *link, u32 handle)
{
	struct trs_tcp_conn *tcp = to_tcp_conn(link->conns[0]);
	struct trs_op *op = link->events->alloc_op(link);
	unsigned long flags;

	/* A client also learns of changes when it reconnects. */
	if (!op) {
		trs_link_fail(link, -ENOMEM, "out of memory");
		return;
	}
	op->cmd.code = TRS_ASYNC_EVENT;
	op->cmd.handle = handle;
	op->conn = tcp->conn;
	spin_lock_irqsave(&tcp->lock, flags);
	if (!trs_tcp_has_stopped(tcp)) {
		tcp->nr_ops++;
		list_add_tail(&op->node, &tcp->queue);
		trs_tcp_schedule_work(tcp);
		op = NULL;
	}
	spin_unlock_irqrestore(&tcp->lock, flags);
	if (op)
		link->events->free_op(op);
}

void trs_tcp_dequeue_responses(struct trs_tcp_conn *tcp)
{
	struct trs_op *op, *next;

	lockdep_assert_held(&tcp->lock);
	list_for_each_entry_safe(op, next, &tcp->fetch_queue, node) {
		if (trs_batch_is_full(&tcp->sender))
			return;
		*trs_batch_next_header(tcp) = (struct trs_pdu) {
			.tag = cpu_to_le64(op->tag),
			.code = TRS_PDU_FETCH,
		};
		trs_batch_add_pdu(tcp, NULL);
		list_move_tail(&op->node, &tcp->fetching);
	}
	list_for_each_entry_safe(op, next, &tcp->queue, node) {
		struct trs_pdu *header;

		if (trs_batch_is_full(&tcp->sender))
			return;
		header = trs_batch_next_header(tcp);
		trs_pdu_encode_cmd(header, &op->cmd, op->tag);
		header->status = cpu_to_le16(trs_errno_to_status(op->status));
		trace_trs_reply(tcp->conn, op);
		trs_batch_add_pdu(tcp, op);
		list_del(&op->node);
		tcp->nr_outstanding -= op->cmd.code != TRS_ASYNC_EVENT;
	}
}

void trs_tcp_responses_sent(struct trs_tcp_conn *tcp)
{
	unsigned int i, count = 0;

	for (i = 0; i < tcp->sender.nr_pdus; i++) {
		if (tcp->sender.pdus[i].op) {
			tcp->link->events->free_op(tcp->sender.pdus[i].op);
			count++;
		}
	}
	account_freed_ops(tcp, count);
}

/* For a connection whose socket is closed. */
void trs_tcp_release_server_ops(struct trs_tcp_conn *tcp)
{
	struct trs_op *op, *next;
	unsigned int count = 0;

	if (tcp->receiver.op) {
		trs_free_inline_data(tcp->receiver.op);
		tcp->link->events->free_op(tcp->receiver.op);
	}
	trs_tcp_responses_sent(tcp);
	list_splice_init(&tcp->fetch_queue, &tcp->fetching);
	list_for_each_entry_safe(op, next, &tcp->fetching, node)
		fail_fetch(op);
	list_for_each_entry_safe(op, next, &tcp->queue, node) {
		tcp->link->events->free_op(op);
		count++;
	}
	account_freed_ops(tcp, count);

	spin_lock_irq(&tcp->lock);
	trs_tcp_set_state(tcp, TRS_QUEUE_DRAINED);
	/* Ops that are still in a disk reference this connection until they are freed. */
	if (tcp->nr_ops)
		trs_link_get(tcp->link);
	spin_unlock_irq(&tcp->lock);
}
