// SPDX-License-Identifier: GPL-2.0-or-later
/*
 * A server's replies.
 *
 * A reply that may be batched with later ones is deferred to the queue pair's work item. That runs
 * on the CPU that is submitting the rest of the batch, and so only when the submitter has finished
 * or blocks.
 */
#include "../../budget.h"
#include "../../trace.h"
#include "../deferred.h"
#include "batch.h"
#include "receive.h"
#include "response.h"
#include "send.h"

/* With this divisor, the replies for 512 KiB of bulk data trigger a message. */
#define BULK_WEIGHT_DIVISOR	8

void trs_free_server_ops(struct trs_native *native, struct list_head *ops)
{
	struct trs_link *link = native->link;
	struct trs_op *op, *next;
	unsigned int count = 0;
	bool last;

	list_for_each_entry_safe(op, next, ops, node) {
		link->events->free_op(op);
		count++;
	}
	spin_lock_bh(&native->lock);
	native->nr_ops -= count;
	last = count && !native->nr_ops && native->state == TRS_QUEUE_DRAINED;
	spin_unlock_bh(&native->lock);
	if (last)
		trs_link_put(link);
}

/* A reply's share of a message. A bulk one counts too, since it waits for the others' data. */
static u32 get_reply_weight(const struct trs_op *op)
{
	return trs_op_is_bulk(op) ? op->cmd.len / BULK_WEIGHT_DIVISOR :
				    trs_op_get_payload_len(op, true);
}

void trs_queue_reply(struct trs_native *native, struct trs_op *op)
{
	lockdep_assert_held(&native->lock);
	list_add_tail(&op->node, &native->queue);
	native->queued_descriptors++;
	native->queued_bulk += trs_op_is_bulk(op);
	native->queued_bytes += get_reply_weight(op);
}

/* If all bulk replies were sent together, the link would idle until the next requests arrived. */
bool trs_replies_fill_message(const struct trs_native *native)
{
	return native->queued_descriptors >= TRS_MAX_DESCRIPTORS ||
	       native->queued_bytes >= native->link->message_size / 2 ||
	       (native->queued_bulk && 2 * native->queued_bulk >= native->nr_ops);
}

/* While a message is unacknowledged, replies accumulate. */
bool trs_are_replies_due(struct trs_native *native)
{
	return native->nr_sent == native->nr_acked || trs_replies_fill_message(native);
}

/* A bulk op outlives its transfer, whose completion precedes that of this send. */
int trs_admit_reply(struct trs_native *native, struct trs_op *op)
{
	struct ib_send_wr *send = &native->batch.send;

	/* A send invalidates only one rkey; the client invalidates the others. */
	if (trs_op_is_bulk(op) && send->opcode != IB_WR_SEND_WITH_INV) {
		send->opcode = IB_WR_SEND_WITH_INV;
		send->ex.invalidate_rkey = to_server_op(op)->remote_key;
	}
	native->queued_descriptors--;
	native->queued_bulk -= trs_op_is_bulk(op);
	native->queued_bytes -= get_reply_weight(op);
	return 0;
}

bool trs_describe_reply(struct trs_native *native, struct trs_op *op,
			struct trs_descriptor *descriptor)
{
	descriptor->tag = cpu_to_le64(op->tag);
	descriptor->status = cpu_to_le16(trs_errno_to_status(op->status));
	if (op->tag)
		native->nr_outstanding--;
	trace_trs_reply(native->conn, op);
	return true;
}

static void release_inline_data(struct trs_native *native, struct trs_rdma_server_op *server_op)
{
	if (server_op->buffer) {
		trs_put_recv_buffer(native, server_op->buffer);
	} else if (server_op->inline_sg->length) {
		struct page *copy = sg_page(server_op->inline_sg);

		trs_budget_uncharge(page_size(copy));
		__free_pages(copy, compound_order(copy));
	}
}

void trs_release_fragments(struct trs_native *native, struct list_head *fragments,
			   struct list_head *dropped)
{
	struct trs_op *fragment;

	list_for_each_entry(fragment, fragments, node)
		release_inline_data(native, to_server_op(fragment));
	list_splice_init(fragments, dropped);
}

void trs_server_reply(struct trs_op *op)
{
	struct trs_native *native = op->conn->state;
	LIST_HEAD(dropped);

	if (trs_must_defer_response()) {
		trs_defer_response(op);
		return;
	}
	spin_lock_bh(&native->lock);
	release_inline_data(native, to_server_op(op));
	if (trs_op_is_fragmented(op)) {
		trs_release_fragments(native, &to_server_op(op)->fragments, &dropped);
		op->data_mode = TRS_DATA_INLINE;
	}
	if (unlikely(trs_native_has_stopped(native))) {
		list_add(&op->node, &dropped);
	} else if (trs_op_is_bulk(op) && op->cmd.code == TRS_READ && !op->status) {
		list_add_tail(&op->node, &native->to_map);
		queue_work(trs_io_wq, &native->work);
	} else {
		trs_queue_reply(native, op);
		if (native->queued_descriptors >= native->nr_outstanding)
			trs_flush_send_queue(native);
		else if (trs_are_replies_due(native))
			queue_work(trs_io_wq, &native->work);
	}
	spin_unlock_bh(&native->lock);
	if (!list_empty(&dropped))
		trs_free_server_ops(native, &dropped);
}

void trs_server_notify(struct trs_link *link, u32 handle)
{
	struct trs_op *op = link->events->alloc_op(link);
	struct trs_native *native = link->conns[0]->state;

	/* A client also learns of changes when it reconnects. */
	if (!op) {
		trs_link_fail(link, -ENOMEM, "out of memory");
		return;
	}
	op->cmd.code = TRS_ASYNC_EVENT;
	op->cmd.handle = handle;
	op->conn = native->conn;
	spin_lock_bh(&native->lock);
	if (!trs_native_has_stopped(native)) {
		native->nr_ops++;
		trs_queue_reply(native, op);
		trs_flush_send_queue(native);
		op = NULL;
	}
	spin_unlock_bh(&native->lock);
	if (op)
		link->events->free_op(op);
}
