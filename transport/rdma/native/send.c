// SPDX-License-Identifier: GPL-2.0-or-later
/*
 * Scheduling and completion of sends.
 *
 * Every chain of work requests ends in a signalled one, and only its completion frees the chain's
 * send-queue entries, as on a hardware adapter.
 */
#include <linux/slab.h>

#include "../../trace.h"
#include "batch.h"
#include "buffers.h"
#include "receive.h"
#include "send.h"

static void send_done(struct ib_cq *cq, struct ib_wc *wc);

int trs_sends_start(struct trs_native *native)
{
	struct ib_device *device = trs_conn_device(native->conn);
	struct trs_slot *slot;

	native->sq_avail = trs_conn_cap(native->conn)->max_send_wr;
	for (slot = native->slots; slot < native->slots + TRS_SEND_SLOTS; slot++) {
		void *tail = kmalloc(TRS_WIRE_PAGE, GFP_KERNEL);

		if (!tail)
			return -ENOMEM;
		slot->dma = ib_dma_map_single(device, tail, TRS_WIRE_PAGE, DMA_TO_DEVICE);
		if (ib_dma_mapping_error(device, slot->dma)) {
			kfree(tail);
			return -ENOMEM;
		}
		slot->tail = tail;
		slot->cqe.done = send_done;
		INIT_LIST_HEAD(&slot->ops);
	}
	native->bounce = trs_buffer_alloc(native, DMA_TO_DEVICE, GFP_KERNEL);
	return native->bounce ? 0 : -ENOMEM;
}

static void unmap_gathered(struct trs_native *native, struct list_head *ops)
{
	struct trs_op *op;

	list_for_each_entry(op, ops, node)
		trs_op_unmap(native->conn, op, DMA_TO_DEVICE);
}

/* Adds the ops of unfinished sends to @ops. */
void trs_sends_drained(struct trs_native *native, struct list_head *ops)
{
	struct trs_slot *slot;

	for (slot = native->slots; slot < native->slots + TRS_SEND_SLOTS && slot->tail; slot++) {
		unmap_gathered(native, &slot->ops);
		list_splice_tail(&slot->ops, ops);
		ib_dma_unmap_single(trs_conn_device(native->conn), slot->dma, TRS_WIRE_PAGE,
				    DMA_TO_DEVICE);
		kfree(slot->tail);
	}
	if (native->bounce) {
		trs_buffer_unmap(native, native->bounce, DMA_TO_DEVICE);
		trs_buffer_free(native, native->bounce);
	}
}

void trs_post_send(struct trs_native *native, struct ib_send_wr *first, unsigned int nr_wrs)
{
	int err;

	lockdep_assert_held(&native->lock);
	WARN_ON_ONCE(nr_wrs > native->sq_avail);
	native->sq_avail -= nr_wrs;
	err = ib_post_send(trs_conn_qp(native->conn), first, NULL);
	if (unlikely(err)) {
		trs_native_set_state(native, TRS_QUEUE_STOPPED);
		trs_link_fail(native->link, -ECONNABORTED, "cannot post a send: %pe", ERR_PTR(err));
	}
}

static void post_message(struct trs_native *native)
{
	struct trs_slot *slot = &native->slots[native->nr_sent % TRS_SEND_SLOTS];
	struct trs_batch *batch = &native->batch;
	struct ib_send_wr *first = &batch->send;
	struct trs_message msg = {
		.nr_descriptors = batch->count,
		.credits = trs_credits_account_send(&native->credits),
		.flags = native->pending_flags,
		/* Padding needs the bounce buffer, and a message with no descriptors. */
		.extension_len = batch->count || native->bounce_busy ? 0 : native->padding_len,
	};
	unsigned int i = batch->nr_regs;

	trs_batch_encode(native, slot, &msg);
	while (i--) {
		batch->regs[i].wr.next = first;
		first = &batch->regs[i].wr;
	}
	batch->send.wr_cqe = &slot->cqe;
	slot->nr_wrs = batch->nr_regs + 1;
	slot->nr_descriptors = batch->count;
	native->pending_flags = 0;
	native->padding_len = 0;
	native->stalled = false;
	trace_trs_send_post(native->conn, native->nr_sent, slot->nr_descriptors, slot->len);
	trs_count(native->link->counters, TRS_MESSAGES_SENT, 1);
	native->nr_sent++;
	trs_post_send(native, first, slot->nr_wrs);
}

static void count_stall(struct trs_native *native, enum trs_counter cause)
{
	if (!native->stalled)
		trs_count(native->link->counters, cause, 1);
	native->stalled = true;
}

/* Returns whether a message was sent. */
static bool send_message(struct trs_native *native)
{
	bool peer_is_low = trs_credits_is_peer_low(&native->credits);
	bool due = !list_empty(&native->queue) && native->role_ops->is_due(native);
	struct trs_batch *batch = &native->batch;
	enum trs_send_permission permission;

	if (trs_native_has_stopped(native) || !(due || peer_is_low || native->pending_flags))
		return false;
	if (due && !trs_credits_allow_descriptors(&native->credits))
		count_stall(native, TRS_CREDIT_STALLS);
	if (!native->sq_avail || native->nr_sent - native->nr_acked == TRS_SEND_SLOTS) {
		count_stall(native, TRS_SEND_QUEUE_STALLS);
		return false;
	}
	trs_receives_post(native);
	permission = trs_credits_get_permission(&native->credits);
	if (permission == TRS_SEND_NOTHING)
		return false;

	batch->count = 0;
	batch->nr_regs = 0;
	batch->send.opcode = IB_WR_SEND;
	if (permission == TRS_SEND_ANY)
		trs_batch_fill(native);
	if (!batch->count && !native->pending_flags && !trs_credits_need_update(&native->credits))
		return false;
	post_message(native);
	return true;
}

/* Posts everything that is due and fits in the send queue. */
void trs_flush_send_queue(struct trs_native *native)
{
	lockdep_assert_held(&native->lock);
	if (trs_native_has_stopped(native))
		return;
	do
		native->role_ops->post_other(native);
	while (send_message(native) && !trs_native_has_stopped(native));
}

static void send_done(struct ib_cq *cq, struct ib_wc *wc)
{
	struct trs_slot *slot = container_of(wc->wr_cqe, struct trs_slot, cqe);
	struct trs_native *native = trs_cq_native(cq);
	bool had_descriptors, idle;
	LIST_HEAD(ops);

	if (unlikely(wc->status != IB_WC_SUCCESS)) {
		trs_conn_failed(native->conn, "send", wc);
		return;
	}
	if (native->acks_are_remote)
		trs_conn_record_activity(native->conn);

	spin_lock_bh(&native->lock);
	trace_trs_send_done(native->conn, native->nr_acked, slot->nr_descriptors, slot->len);
	had_descriptors = slot->nr_descriptors;
	list_splice_init(&slot->ops, &ops);
	if (slot->bounced)
		native->bounce_busy = false;
	native->sq_avail += slot->nr_wrs;
	native->nr_acked++;
	native->stall_ticks = 0;
	trs_flush_send_queue(native);
	idle = trs_is_send_queue_idle(native);
	spin_unlock_bh(&native->lock);

	unmap_gathered(native, &ops);
	if (had_descriptors)
		native->role_ops->sent(native, &ops, idle);
}
