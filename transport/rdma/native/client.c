// SPDX-License-Identifier: GPL-2.0-or-later
/*
 * A client's requests and their replies.
 *
 * An op is in by_tag from its send until pending_events is 0. Those events are its reply, the
 * completion of the send that gathers its pages, and the invalidation of its MR.
 */
#include "../../trace.h"
#include "batch.h"
#include "client.h"
#include "fragments.h"
#include "mr_pool.h"
#include "receive.h"
#include "send.h"

#define PENDING_REPLY		0x01
#define PENDING_SEND		0x02
#define PENDING_INVALIDATION	0x04

int trs_native_start_client(struct trs_native *native)
{
	INIT_LIST_HEAD(&native->mr_wait_list);
	INIT_LIST_HEAD(&native->to_invalidate);
	INIT_LIST_HEAD(&native->unmappable);
	return trs_mr_pool_start(native->conn);
}

static bool is_bulk(const struct trs_native *native, const struct trs_cmd *cmd)
{
	if (cmd->code == TRS_WRITE)
		return cmd->len > native->link->inline_write || READ_ONCE(native->inline_rejected);
	return cmd->code == TRS_READ && cmd->len > native->link->inline_read;
}

bool trs_client_send(struct trs_conn *conn, struct list_head *ops)
{
	struct trs_native *native = conn->state;
	struct trs_op *op;
	unsigned int count = 0;
	bool is_accepted;

	list_for_each_entry(op, ops, node) {
		op->data_mode = is_bulk(native, &op->cmd) ? TRS_DATA_BULK : TRS_DATA_INLINE;
		op->status = 0;
		*to_rdma_op(op) = (struct trs_rdma_op) {};
		count++;
	}
	spin_lock_bh(&native->lock);
	is_accepted = !trs_native_has_stopped(native);
	if (likely(is_accepted)) {
		trs_select_fragmented_writes(native, ops, count);
		list_splice_tail_init(ops, &native->queue);
		trs_flush_send_queue(native);
	}
	spin_unlock_bh(&native->lock);
	return is_accepted;
}

/* The session has already collected the batch, across all its paths. */
static bool is_send_due(struct trs_native *native)
{
	return true;
}

static int admit_op(struct trs_native *native, struct trs_op *op)
{
	if (native->nr_outstanding + native->batch.count >= TRS_MAX_OUTSTANDING)
		return -EAGAIN;
	return trs_op_is_bulk(op) ? trs_mr_register(native, op) : 0;
}

static bool fill_descriptor(struct trs_native *native, struct trs_op *op,
			    struct trs_descriptor *descriptor)
{
	struct trs_rdma_op *rdma_op = to_rdma_op(op);

	op->tag = ++native->last_tag;
	descriptor->tag = cpu_to_le64(op->tag);
	descriptor->prio = cpu_to_le16(op->cmd.prio);
	if (trs_op_is_fragmented(op) && trs_describe_fragment(native, op, descriptor))
		return false;
	rdma_op->pending_events = PENDING_REPLY;
	hash_add(native->by_tag, &rdma_op->by_tag, (u32)op->tag);
	native->nr_outstanding++;
	if (trs_op_is_bulk(op)) {
		descriptor->addr = cpu_to_le64(rdma_op->mr->iova);
		descriptor->key = cpu_to_le32(rdma_op->mr->rkey);
		rdma_op->pending_events |= PENDING_INVALIDATION;
	} else if (rdma_op->mapped) {
		rdma_op->pending_events |= PENDING_SEND;
	}
	trace_trs_request(native->conn, op);
	return rdma_op->pending_events & PENDING_SEND;
}

/* Clears @event, and moves @op to @done if no other event is pending. */
static void clear_pending_event(struct trs_native *native, struct trs_op *op, u8 event,
				struct list_head *done)
{
	struct trs_rdma_op *rdma_op = to_rdma_op(op);

	lockdep_assert_held(&native->lock);
	rdma_op->pending_events &= ~event;
	if (rdma_op->pending_events)
		return;
	hash_del(&rdma_op->by_tag);
	native->nr_outstanding--;
	if (rdma_op->mr)
		trs_mr_release(native, op);
	list_add_tail(&op->node, done);
}

static void complete_requests(struct trs_native *native, struct list_head *done)
{
	if (!list_empty(done))
		native->link->events->done(native->link, native->conn->index, done);
}

static void handle_send_done(struct trs_native *native, struct list_head *ops, bool idle)
{
	struct trs_op *op, *next;
	LIST_HEAD(done);

	if (!list_empty(ops)) {
		spin_lock_bh(&native->lock);
		list_for_each_entry_safe(op, next, ops, node)
			clear_pending_event(native, op, PENDING_SEND, &done);
		spin_unlock_bh(&native->lock);
	}
	native->link->events->acked(native->link, native->conn->index, idle);
	complete_requests(native, &done);
}

/* Returns the ops that could not be mapped, and resumes those that may now get their MRs. */
static void complete_unmappable_ops(struct work_struct *work)
{
	struct trs_native *native = container_of(work, struct trs_native, work);
	LIST_HEAD(done);
	bool idle;

	trs_resume_mr_waiters(native->conn);
	spin_lock_bh(&native->lock);
	list_splice_init(&native->unmappable, &done);
	idle = trs_is_send_queue_idle(native);
	spin_unlock_bh(&native->lock);
	/* If they were a whole batch, no send acknowledges it. */
	native->link->events->acked(native->link, native->conn->index, idle);
	complete_requests(native, &done);
}

static void invalidation_done(struct ib_cq *cq, struct ib_wc *wc)
{
	struct trs_op *op = trs_wc_to_op(wc);
	struct trs_native *native = trs_cq_native(cq);
	LIST_HEAD(done);

	if (unlikely(wc->status != IB_WC_SUCCESS)) {
		trs_conn_failed(native->conn, "invalidation", wc);
		return;
	}
	spin_lock_bh(&native->lock);
	native->sq_avail++;
	clear_pending_event(native, op, PENDING_INVALIDATION, &done);
	trs_flush_send_queue(native);
	spin_unlock_bh(&native->lock);
	complete_requests(native, &done);
}

static struct trs_op *find_request(struct trs_native *native, const struct trs_descriptor *reply)
{
	u64 tag = le64_to_cpu(reply->tag);
	struct trs_rdma_op *rdma_op;

	hash_for_each_possible(native->by_tag, rdma_op, by_tag, (u32)tag) {
		struct trs_op *op = from_rdma_op(rdma_op);

		if (op->tag == tag)
			return rdma_op->pending_events & PENDING_REPLY ? op : NULL;
	}
	return NULL;
}

/* @key is the rkey that the message invalidated; it is set to NULL once an op matches it. */
static const char *handle_reply(struct trs_native *native, const struct trs_descriptor *reply,
				const void *payload, const u32 **key, struct list_head *done)
{
	struct trs_op *op = find_request(native, reply);
	struct trs_rdma_op *rdma_op = to_rdma_op(op);
	u8 event = PENDING_REPLY;

	if (!op)
		return "unknown or repeated tag";
	if (reply->code != op->cmd.code || le32_to_cpu(reply->len) != op->cmd.len ||
	    !!(reply->flags & TRS_DESCRIPTOR_BULK) != trs_op_is_bulk(op))
		return "code, length or bulk flag differs from the request's";
	op->status = trs_status_to_errno(le16_to_cpu(reply->status));
	rdma_op->reply_data = payload;
	/* Stalled disks can hold all memory for inline data, but an export always gets a buffer. */
	if (unlikely(op->status == -EAGAIN) && op->cmd.code == TRS_WRITE && !trs_op_is_bulk(op))
		WRITE_ONCE(native->inline_rejected, true);
	if (trs_op_is_bulk(op) && *key && **key == rdma_op->mr->rkey) {
		*key = NULL;
		event |= PENDING_INVALIDATION;
	} else if (trs_op_is_bulk(op)) {
		rdma_op->cqe.done = invalidation_done;
		list_add_tail(&op->node, &native->to_invalidate);
	}
	trace_trs_reply(native->conn, op);
	clear_pending_event(native, op, event, done);
	return NULL;
}

static const char *handle_replies(struct trs_native *native, const void *payload,
				  const struct trs_message *msg, const struct ib_wc *wc,
				  struct list_head *done)
{
	const u32 *key = wc->wc_flags & IB_WC_WITH_INVALIDATE ? &wc->ex.invalidate_rkey : NULL;
	const struct trs_descriptor *descriptor;
	const char *error_message;

	for (descriptor = msg->descriptors; descriptor < msg->descriptors + msg->nr_descriptors;
	     descriptor++) {
		if (unlikely(descriptor->code == TRS_ASYNC_EVENT)) {
			native->link->events->async_event(native->link,
							  le32_to_cpu(descriptor->handle));
			continue;
		}
		error_message = handle_reply(native, descriptor, payload, &key, done);
		if (error_message)
			return error_message;
		payload += trs_get_payload_len(descriptor, true);
	}
	return key ? "the invalidated key belongs to none of the message's replies" : NULL;
}

static void copy_reply(struct trs_op *op)
{
	struct trs_rdma_op *rdma_op = to_rdma_op(op);
	u32 len = trs_op_get_payload_len(op, true);

	if (op->admin_cmd)
		memcpy(&op->admin_cmd->response, rdma_op->reply_data, len);
	else if (len)
		sg_copy_from_buffer(op->sg, op->nents, rdma_op->reply_data, len);
}

static void handle_message(struct trs_native *native, struct trs_buffer *buffer,
			   const struct trs_message *msg, const struct ib_wc *wc)
{
	const char *error_message;
	struct trs_op *op;
	LIST_HEAD(done);

	spin_lock_bh(&native->lock);
	error_message = handle_replies(native, page_address(buffer->page), msg, wc, &done);
	if (unlikely(error_message))
		trs_native_set_state(native, TRS_QUEUE_STOPPED);
	spin_unlock_bh(&native->lock);
	if (unlikely(error_message))
		trs_link_fail(native->link, -EPROTO, "invalid reply: %s", error_message);

	/* An op whose reply has a payload has no other pending event, so it is in done. */
	list_for_each_entry(op, &done, node)
		copy_reply(op);

	spin_lock_bh(&native->lock);
	trs_buffer_recycle(native, buffer);
	trs_flush_send_queue(native);
	spin_unlock_bh(&native->lock);
	complete_requests(native, &done);
}

static void release_drained_ops(struct trs_native *native)
{
	struct trs_rdma_op *rdma_op;
	struct hlist_node *next;
	struct trs_op *op;
	LIST_HEAD(sending);
	LIST_HEAD(done);
	int bucket;

	/* Those ops are in by_tag as well. */
	trs_sends_drained(native, &sending);
	spin_lock_bh(&native->lock);
	hash_for_each_safe(native->by_tag, bucket, next, rdma_op, by_tag) {
		op = from_rdma_op(rdma_op);
		op->status = TRS_LOST;
		clear_pending_event(native, op, rdma_op->pending_events, &done);
	}
	list_splice_init(&native->mr_wait_list, &native->queue);
	list_splice_init(&native->unmappable, &native->queue);
	/* The server does not execute a write without its last fragment. */
	list_for_each_entry(op, &native->queue, node) {
		trs_op_unmap(native->conn, op, DMA_TO_DEVICE);
		op->status = TRS_UNSENT;
	}
	list_splice_tail_init(&native->queue, &done);
	spin_unlock_bh(&native->lock);
	complete_requests(native, &done);
}

const struct trs_role_ops trs_client_role_ops = {
	.post_other = trs_invalidate_mrs,
	.is_due = is_send_due,
	.admit = admit_op,
	.describe = fill_descriptor,
	.sent = handle_send_done,
	.received = handle_message,
	.work = complete_unmappable_ops,
	.drained = release_drained_ops,
};
