// SPDX-License-Identifier: GPL-2.0-or-later
/* A server's requests. */
#include <linux/slab.h>

#include "../../budget.h"
#include "../../trace.h"
#include "batch.h"
#include "bulk.h"
#include "fragments.h"
#include "receive.h"
#include "response.h"
#include "send.h"
#include "server.h"

void trs_native_start_server(struct trs_native *native)
{
	INIT_LIST_HEAD(&native->to_map);
	INIT_LIST_HEAD(&native->to_post);
	INIT_LIST_HEAD(&native->in_transfer);
	INIT_LIST_HEAD(&native->fragments);
}

static void handle_send_done(struct trs_native *native, struct list_head *ops, bool idle)
{
	trs_free_server_ops(native, ops);
}

static void run_server_work(struct work_struct *work)
{
	struct trs_native *native = container_of(work, struct trs_native, work);

	trs_bulk_map(native);
	spin_lock_bh(&native->lock);
	trs_flush_send_queue(native);
	spin_unlock_bh(&native->lock);
}

static const char *check_requests(struct trs_native *native, const struct trs_message *msg,
				  unsigned int *inline_writes, unsigned int *reply_count)
{
	const struct trs_link *link = native->link;
	const struct trs_descriptor *descriptor;

	if (READ_ONCE(native->nr_outstanding) + msg->nr_descriptors > TRS_MAX_OUTSTANDING)
		return "too many outstanding requests (maximum 16384)";
	for (descriptor = msg->descriptors; descriptor < msg->descriptors + msg->nr_descriptors;
	     descriptor++) {
		u32 max_len = descriptor->code == TRS_READ ? link->inline_read :
							     link->inline_write * TRS_MAX_FRAGMENTS;

		if (le64_to_cpu(descriptor->tag) != ++native->last_tag)
			return "repeated or skipped tag";
		if (trs_has_data(descriptor->code) && !(descriptor->flags & TRS_DESCRIPTOR_BULK) &&
		    le32_to_cpu(descriptor->len) > max_len)
			return "inline data exceeds the negotiated limit";
		*inline_writes += trs_is_inline_write(descriptor);
		*reply_count += !(descriptor->flags & TRS_DESCRIPTOR_MORE_FRAGMENTS);
	}
	return NULL;
}

/* The result is charged to the budget. */
static void *copy_inline_data(const void *payload, u32 len)
{
	unsigned int order = get_order(len);
	struct page *page;

	if (!trs_budget_charge(PAGE_SIZE << order, false))
		return NULL;
	page = alloc_pages(GFP_NOWAIT | __GFP_NOWARN | __GFP_COMP, order);
	if (page)
		return memcpy(page_address(page), payload, len);
	trs_budget_uncharge(PAGE_SIZE << order);
	return NULL;
}

/* Points a write at its data: in @held_buffer if that is not NULL, otherwise in a copy. */
static void attach_inline_data(struct trs_rdma_server_op *server_op, struct trs_buffer *held_buffer,
			       void *payload)
{
	struct trs_op *op = &server_op->op;

	if (!held_buffer)
		payload = copy_inline_data(payload, op->cmd.len);
	if (!payload) {
		op->status = -EAGAIN;
		return;
	}
	server_op->buffer = held_buffer;
	sg_init_one(server_op->inline_sg, payload, op->cmd.len);
	op->sg = server_op->inline_sg;
	op->nents = 1;
}

static struct trs_op *decode_request(struct trs_native *native,
				     const struct trs_descriptor *descriptor, const void *payload)
{
	struct trs_op *op = native->link->events->alloc_op(native->link);

	if (!op)
		return NULL;
	trs_decode_cmd(descriptor, &op->cmd);
	op->conn = native->conn;
	op->tag = le64_to_cpu(descriptor->tag);
	op->data_mode = descriptor->flags & TRS_DESCRIPTOR_BULK ? TRS_DATA_BULK : TRS_DATA_INLINE;
	to_server_op(op)->more_fragments = descriptor->flags & TRS_DESCRIPTOR_MORE_FRAGMENTS;
	to_server_op(op)->remote_addr = le64_to_cpu(descriptor->addr);
	to_server_op(op)->remote_key = le32_to_cpu(descriptor->key);
	if (likely(!trs_is_admin_cmd(op->cmd.code)))
		return op;

	op->admin_cmd = kzalloc(sizeof(*op->admin_cmd), GFP_ATOMIC | __GFP_NOWARN);
	if (!op->admin_cmd) {
		native->link->events->free_op(op);
		return NULL;
	}
	memcpy(&op->admin_cmd->request, payload, sizeof(op->admin_cmd->request));
	return op;
}

/* Allocates an op for every descriptor, or for none. */
static bool decode_requests(struct trs_native *native, const struct trs_message *msg,
			    const void *payload, struct list_head *ops)
{
	const struct trs_descriptor *descriptor;
	struct trs_op *op, *next;

	for (descriptor = msg->descriptors; descriptor < msg->descriptors + msg->nr_descriptors;
	     descriptor++) {
		op = decode_request(native, descriptor, payload);
		if (!op) {
			list_for_each_entry_safe(op, next, ops, node)
				native->link->events->free_op(op);
			return false;
		}
		list_add_tail(&op->node, ops);
		payload += trs_get_payload_len(descriptor, false);
	}
	return true;
}

static void handle_message(struct trs_native *native, struct trs_buffer *buffer,
			   const struct trs_message *msg, const struct ib_wc *wc)
{
	void *payload = page_address(buffer->page);
	unsigned int inline_writes = 0, reply_count = 0;
	struct trs_link *link = native->link;
	struct trs_op *op;
	const char *error_message;
	LIST_HEAD(ops);
	bool is_held;

	error_message = check_requests(native, msg, &inline_writes, &reply_count);
	if (unlikely(error_message)) {
		trs_link_fail(link, -EPROTO, "invalid request: %s", error_message);
		return;
	}
	if (unlikely(!decode_requests(native, msg, payload, &ops))) {
		trs_link_fail(link, -ENOMEM, "out of memory");
		return;
	}
	is_held = inline_writes && trs_hold_recv_buffer(native, buffer, inline_writes);
	list_for_each_entry(op, &ops, node) {
		if (op->cmd.code == TRS_WRITE && !trs_op_is_bulk(op))
			attach_inline_data(to_server_op(op), is_held ? buffer : NULL, payload);
		payload += trs_op_get_payload_len(op, false);
	}

	spin_lock_bh(&native->lock);
	native->nr_ops += msg->nr_descriptors;
	native->nr_outstanding += reply_count;
	if (!is_held)
		trs_buffer_recycle(native, buffer);
	trs_flush_send_queue(native);
	spin_unlock_bh(&native->lock);

	while ((op = list_first_entry_or_null(&ops, struct trs_op, node))) {
		list_del(&op->node);
		if (!trs_collect_fragment(native, op))
			continue;
		trace_trs_request(native->conn, op);
		link->events->request(link, op);
	}
}

static void release_drained_ops(struct trs_native *native)
{
	LIST_HEAD(replies);

	spin_lock_bh(&native->lock);
	trs_release_fragments(native, &native->fragments, &replies);
	spin_unlock_bh(&native->lock);
	trs_bulk_drained(native, &replies);
	trs_sends_drained(native, &replies);
	list_splice_init(&native->queue, &replies);
	trs_free_server_ops(native, &replies);
}

const struct trs_role_ops trs_server_role_ops = {
	.sends_replies = true,
	.post_other = trs_bulk_post,
	.is_due = trs_are_replies_due,
	.admit = trs_admit_reply,
	.describe = trs_describe_reply,
	.sent = handle_send_done,
	.received = handle_message,
	.work = run_server_work,
	.drained = release_drained_ops,
};
