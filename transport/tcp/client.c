// SPDX-License-Identifier: GPL-2.0-or-later
/*
 * A client's requests and their responses.
 *
 * An op is in by_tag from when it joins a batch until its response has been verified and no batch
 * refers to its payload. A response can arrive before the sendmsg() of its request has returned.
 */
#include "../limits.h"
#include "../native/wire.h"
#include "../trace.h"
#include "client.h"

enum request_state {
	REQUEST_SENT,
	REQUEST_FETCHED,	/* in fetch_queue */
	REQUEST_DATA_SENT,
	REQUEST_RECEIVING,	/* the header of its response has arrived */
	REQUEST_ANSWERED,
};

struct tcp_request {
	struct hlist_node by_tag;
	enum request_state state;
	unsigned int batch_refs;
};

static_assert(sizeof(struct tcp_request) <= sizeof_field(struct trs_op, transport_data));

static struct tcp_request *to_tcp_request(struct trs_op *op)
{
	return (struct tcp_request *)op->transport_data;
}

static struct trs_op *from_tcp_request(struct tcp_request *request)
{
	return container_of((void *)request, struct trs_op, transport_data);
}

static void add_pdu(struct trs_tcp_conn *tcp, struct trs_op *op, bool has_payload)
{
	list_del(&op->node);
	to_tcp_request(op)->batch_refs += has_payload;
	trs_batch_add_pdu(tcp, has_payload ? op : NULL);
}

static void add_data(struct trs_tcp_conn *tcp, struct trs_op *op)
{
	struct trs_pdu *header = trs_batch_next_header(tcp);

	trs_pdu_encode_cmd(header, &op->cmd, op->tag);
	header->code = TRS_PDU_DATA;
	to_tcp_request(op)->state = REQUEST_DATA_SENT;
	add_pdu(tcp, op, true);
}

static void add_request(struct trs_tcp_conn *tcp, struct trs_op *op, u32 inline_limit)
{
	struct trs_pdu *header = trs_batch_next_header(tcp);
	bool is_write = op->cmd.code == TRS_WRITE;

	op->tag = ++tcp->last_tag;
	op->status = 0;
	op->data_mode = is_write && op->cmd.len > inline_limit ? TRS_DATA_BULK : TRS_DATA_INLINE;
	*to_tcp_request(op) = (struct tcp_request) { .state = REQUEST_SENT };
	hash_add(tcp->by_tag, &to_tcp_request(op)->by_tag, (u32)op->tag);
	tcp->nr_outstanding++;
	trs_pdu_encode_cmd(header, &op->cmd, op->tag);
	header->prio = cpu_to_le16(op->cmd.prio);
	if (trs_op_is_bulk(op))
		header->flags |= TRS_PDU_NO_DATA;
	trace_trs_request(tcp->conn, op);
	add_pdu(tcp, op, op->admin_cmd || (is_write && !trs_op_is_bulk(op)));
}

/* Requests and fetched data go first in alternate batches, so that neither starves the other. */
void trs_tcp_dequeue_requests(struct trs_tcp_conn *tcp)
{
	/* Twice RDMA's limit, which must leave space for several writes in a receive buffer. */
	u32 inline_limit = tcp->inline_rejected ? 0 :
			   min_t(u64, 2ULL * READ_ONCE(trs_inline_write_max), TRS_MAX_INLINE_WRITE);
	struct trs_op *op, *next;

	lockdep_assert_held(&tcp->lock);
	op = list_first_entry_or_null(&tcp->fetch_queue, struct trs_op, node);
	if (op && tcp->sender.batch_number % 2)
		add_data(tcp, op);
	list_for_each_entry_safe(op, next, &tcp->queue, node) {
		if (trs_batch_is_full(&tcp->sender) || tcp->nr_outstanding == TRS_MAX_OUTSTANDING)
			break;
		add_request(tcp, op, inline_limit);
	}
	list_for_each_entry_safe(op, next, &tcp->fetch_queue, node) {
		if (trs_batch_is_full(&tcp->sender))
			break;
		add_data(tcp, op);
	}
}

static void release_request(struct trs_tcp_conn *tcp, struct trs_op *op, struct list_head *done)
{
	lockdep_assert_held(&tcp->lock);
	hash_del(&to_tcp_request(op)->by_tag);
	if (unlikely(tcp->nr_outstanding-- == TRS_MAX_OUTSTANDING))
		trs_tcp_schedule_work(tcp);
	list_add_tail(&op->node, done);
}

static void complete_requests(struct trs_tcp_conn *tcp, struct list_head *done)
{
	if (!list_empty(done))
		tcp->link->events->done(tcp->link, tcp->conn->index, done);
}

void trs_tcp_requests_sent(struct trs_tcp_conn *tcp)
{
	struct trs_sender *sender = &tcp->sender;
	unsigned int i;
	LIST_HEAD(done);
	bool is_idle;

	spin_lock_irq(&tcp->lock);
	for (i = 0; i < sender->nr_pdus; i++) {
		struct trs_op *op = sender->pdus[i].op;

		if (op && !--to_tcp_request(op)->batch_refs &&
		    unlikely(to_tcp_request(op)->state == REQUEST_ANSWERED))
			release_request(tcp, op, &done);
	}
	is_idle = list_empty(&tcp->queue);
	spin_unlock_irq(&tcp->lock);
	tcp->link->events->acked(tcp->link, tcp->conn->index, is_idle);
	complete_requests(tcp, &done);
}

static struct trs_op *find_request(struct trs_tcp_conn *tcp, u64 tag)
{
	struct tcp_request *request;

	hash_for_each_possible(tcp->by_tag, request, by_tag, (u32)tag) {
		struct trs_op *op = from_tcp_request(request);

		if (op->tag == tag)
			return request->state < REQUEST_RECEIVING ? op : NULL;
	}
	return NULL;
}

static const char *handle_fetch(struct trs_tcp_conn *tcp, struct trs_op *op)
{
	if (op->cmd.code != TRS_WRITE || to_tcp_request(op)->state != REQUEST_SENT)
		return "FETCH is repeated, or is not for a write";
	tcp->inline_rejected |= !trs_op_is_bulk(op);
	to_tcp_request(op)->state = REQUEST_FETCHED;
	list_add_tail(&op->node, &tcp->fetch_queue);
	trs_tcp_schedule_work(tcp);
	return NULL;
}

static const char *handle_response(struct trs_tcp_conn *tcp, struct trs_op *op,
				   const struct trs_pdu *pdu)
{
	enum request_state state = to_tcp_request(op)->state;

	if (pdu->code != op->cmd.code || le32_to_cpu(pdu->len) != op->cmd.len)
		return "code or length differs from the request's";
	if (state == REQUEST_FETCHED ||
	    (state == REQUEST_SENT && trs_op_is_bulk(op) && !pdu->status))
		return "a write has a response before its DATA was sent";
	to_tcp_request(op)->state = REQUEST_RECEIVING;
	op->status = trs_status_to_errno(le16_to_cpu(pdu->status));
	tcp->receiver.op = op;
	tcp->receiver.cursor = trs_get_op_cursor(op, true);
	trace_trs_reply(tcp->conn, op);
	return NULL;
}

/* Handles a header. For a response it sets receiver.op. Returns an errno if the link has failed. */
int trs_tcp_handle_server_pdu(struct trs_tcp_conn *tcp, const struct trs_pdu *pdu)
{
	const char *error_message;
	unsigned long flags;
	struct trs_op *op;

	if (unlikely(pdu->code == TRS_ASYNC_EVENT)) {
		tcp->link->events->async_event(tcp->link, le32_to_cpu(pdu->handle));
		return 0;
	}
	spin_lock_irqsave(&tcp->lock, flags);
	op = find_request(tcp, le64_to_cpu(pdu->tag));
	if (unlikely(!op))
		error_message = "unknown or repeated tag";
	else if (pdu->code == TRS_PDU_FETCH)
		error_message = handle_fetch(tcp, op);
	else
		error_message = handle_response(tcp, op, pdu);
	spin_unlock_irqrestore(&tcp->lock, flags);
	if (likely(!error_message))
		return 0;
	return trs_link_fail(tcp->link, -EPROTO, "invalid reply: %s (tag %llu)", error_message,
			     le64_to_cpu(pdu->tag));
}

/* Completes the ops of receiver.ops. */
void trs_tcp_complete_responses(struct trs_tcp_conn *tcp)
{
	struct trs_op *op, *next;
	unsigned long flags;
	LIST_HEAD(done);

	spin_lock_irqsave(&tcp->lock, flags);
	list_for_each_entry_safe(op, next, &tcp->receiver.ops, node) {
		to_tcp_request(op)->state = REQUEST_ANSWERED;
		if (likely(!to_tcp_request(op)->batch_refs))
			release_request(tcp, op, &done);
	}
	spin_unlock_irqrestore(&tcp->lock, flags);
	complete_requests(tcp, &done);
}

/* For a connection whose socket is closed. */
void trs_tcp_return_requests(struct trs_tcp_conn *tcp)
{
	struct tcp_request *request;
	struct hlist_node *next;
	struct trs_op *op;
	LIST_HEAD(done);
	int bucket;

	spin_lock_irq(&tcp->lock);
	/* Those ops are in by_tag as well. */
	INIT_LIST_HEAD(&tcp->fetch_queue);
	hash_for_each_safe(tcp->by_tag, bucket, next, request, by_tag) {
		from_tcp_request(request)->status = TRS_LOST;
		release_request(tcp, from_tcp_request(request), &done);
	}
	list_for_each_entry(op, &tcp->queue, node)
		op->status = TRS_UNSENT;
	list_splice_tail_init(&tcp->queue, &done);
	trs_tcp_set_state(tcp, TRS_QUEUE_DRAINED);
	spin_unlock_irq(&tcp->lock);
	complete_requests(tcp, &done);
}
