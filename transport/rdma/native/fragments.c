// SPDX-License-Identifier: GPL-2.0-or-later
/*
 * Fragmentation of a large write into several messages.
 *
 * Fetching a write's data costs a round trip, which only a deep queue hides. With at most
 * SHORT_QUEUE ops outstanding, the write is sent in fragments, with no copy: the client gathers
 * each from the write's pages, and the server chains the receive buffers into one bio.
 */
#include "fragments.h"

#define SHORT_QUEUE	4

static_assert(TRS_MAX_FRAGMENTS * TRS_MESSAGE_SIZE <= TRS_MAX_IO);

/* Reserves one gather entry for an unaligned start, and one for the descriptor. */
static u32 get_fragment_size(const struct trs_native *native)
{
	u32 pages = max(trs_conn_cap(native->conn)->max_send_sge, 2U) - 2;

	return min(pages * TRS_WIRE_PAGE, native->link->message_size - TRS_WIRE_PAGE);
}

/* Maps the eligible writes among the @count new @ops, and changes them from bulk to fragmented. */
void trs_select_fragmented_writes(const struct trs_native *native, struct list_head *ops,
				  unsigned int count)
{
	u32 max_len = TRS_MAX_FRAGMENTS *
		      min(get_fragment_size(native), native->link->inline_write);
	struct trs_op *op;

	lockdep_assert_held(&native->lock);
	if (native->nr_outstanding + count > SHORT_QUEUE || !list_empty(&native->queue) ||
	    native->inline_rejected)
		return;
	list_for_each_entry(op, ops, node) {
		if (trs_op_is_bulk(op) && op->cmd.code == TRS_WRITE && op->cmd.len <= max_len &&
		    trs_op_map(native->conn, op, DMA_TO_DEVICE, false))
			op->data_mode = TRS_DATA_FRAGMENTED;
	}
}

/* The length of @op's next fragment. */
u32 trs_get_fragment_len(const struct trs_native *native, const struct trs_op *op)
{
	return min(op->cmd.len - to_rdma_op(op)->bytes_sent, get_fragment_size(native));
}

/* Restricts @descriptor to @op's next fragment. Returns whether more fragments follow. */
bool trs_describe_fragment(struct trs_native *native, struct trs_op *op,
			   struct trs_descriptor *descriptor)
{
	struct trs_rdma_op *rdma_op = to_rdma_op(op);
	u32 len = trs_get_fragment_len(native, op);

	descriptor->offset = cpu_to_le64(op->cmd.offset + rdma_op->bytes_sent);
	descriptor->len = cpu_to_le32(len);
	rdma_op->bytes_sent += len;
	if (rdma_op->bytes_sent == op->cmd.len)
		return false;
	descriptor->flags |= TRS_DESCRIPTOR_MORE_FRAGMENTS;
	return true;
}

static const char *check_fragment(struct trs_native *native, const struct trs_op *op)
{
	u64 start = op->cmd.offset, len = op->cmd.len;
	const struct trs_op *previous;
	unsigned int count = 1;

	if (!READ_ONCE(native->link->joined))
		return "a fragment before the login";
	list_for_each_entry_reverse(previous, &native->fragments, node) {
		if (previous->cmd.handle != op->cmd.handle ||
		    previous->cmd.offset + previous->cmd.len != start)
			return "a fragment's handle or offset does not continue the previous one";
		start = previous->cmd.offset;
		len += previous->cmd.len;
		count++;
	}
	if (count > TRS_MAX_FRAGMENTS || len > TRS_MAX_FRAGMENTS * native->link->inline_write)
		return "a write exceeds 8 fragments or 8 times the inline limit";
	return NULL;
}

/* Afterwards @last represents the whole write. */
static void merge_fragments(struct trs_native *native, struct trs_op *last)
{
	struct trs_op *fragment;

	list_for_each_entry_reverse(fragment, &native->fragments, node) {
		last->cmd.offset = fragment->cmd.offset;
		last->cmd.len += fragment->cmd.len;
		last->status = last->status ?: fragment->status;
		if (last->status)
			continue;
		sg_unmark_end(fragment->sg);
		sg_chain(fragment->sg, ARRAY_SIZE(to_server_op(fragment)->inline_sg), last->sg);
		last->sg = fragment->sg;
		last->nents++;
	}
	list_replace_init(&native->fragments, &to_server_op(last)->fragments);
	last->data_mode = TRS_DATA_FRAGMENTED;
}

/* Called for every request. Returns whether @op is complete, and otherwise keeps it. */
bool trs_collect_fragment(struct trs_native *native, struct trs_op *op)
{
	bool more_fragments = to_server_op(op)->more_fragments;
	const char *error_message;

	if (!more_fragments &&
	    (list_empty(&native->fragments) || op->cmd.code != TRS_WRITE || trs_op_is_bulk(op)))
		return true;
	error_message = check_fragment(native, op);
	if (error_message)
		trs_link_fail(native->link, -EPROTO, "invalid request: %s", error_message);
	native->has_bad_fragment |= !!error_message;
	if (more_fragments || native->has_bad_fragment) {
		list_add_tail(&op->node, &native->fragments);
		return false;
	}
	merge_fragments(native, op);
	return true;
}
