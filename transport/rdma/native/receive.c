// SPDX-License-Identifier: GPL-2.0-or-later
/*
 * Receive buffers and their credits.
 *
 * There are always enough usable buffers to fill the window. A write holds a buffer only if another
 * can replace it, so no disk can starve a link.
 */
#include "../../trace.h"
#include "buffers.h"
#include "receive.h"

static void receive_done(struct ib_cq *cq, struct ib_wc *wc);

/* A server keeps one buffer beyond its window, so that a write needs no allocation. */
static unsigned int get_min_usable(const struct trs_native *native, unsigned int window)
{
	return window + native->link->is_server;
}

/* Allocates until @target_count buffers are usable. */
static bool alloc_recv_buffers(struct trs_native *native, unsigned int target_count, gfp_t gfp)
{
	while (READ_ONCE(native->nr_usable) < target_count) {
		struct trs_buffer *buffer = trs_buffer_alloc(native, DMA_FROM_DEVICE, gfp);

		if (!buffer)
			return false;
		buffer->cqe.done = receive_done;
		buffer->wr.wr_cqe = &buffer->cqe;
		buffer->wr.sg_list = &buffer->sge;
		buffer->wr.num_sge = 1;
		spin_lock_bh(&native->lock);
		list_add(&buffer->owned_node, &native->owned);
		list_add(&buffer->node, &native->free_buffers);
		native->nr_usable++;
		native->in_use = true;
		spin_unlock_bh(&native->lock);
	}
	return true;
}

int trs_receives_start(struct trs_native *native)
{
	native->credits.window = TRS_INITIAL_CREDITS;
	if (!alloc_recv_buffers(native, get_min_usable(native, TRS_INITIAL_CREDITS), GFP_KERNEL))
		return -ENOMEM;
	spin_lock_bh(&native->lock);
	trs_receives_post(native);
	trs_credits_start(&native->credits, native->link->is_server);
	trs_native_set_state(native, TRS_QUEUE_LIVE);
	spin_unlock_bh(&native->lock);
	return 0;
}

/* Fills the window with one doorbell. */
void trs_receives_post(struct trs_native *native)
{
	struct ib_device *device = trs_conn_device(native->conn);
	struct ib_recv_wr *first = NULL;
	int err;

	lockdep_assert_held(&native->lock);
	while (trs_credits_need_receive(&native->credits) && !list_empty(&native->free_buffers)) {
		struct trs_buffer *buffer = list_first_entry(&native->free_buffers, typeof(*buffer),
							     node);

		list_del(&buffer->node);
		ib_dma_sync_single_for_device(device, buffer->sge.addr, buffer->sge.length,
					      DMA_FROM_DEVICE);
		buffer->wr.next = first;
		first = &buffer->wr;
		native->credits.ungranted++;
	}
	err = first ? ib_post_recv(trs_conn_qp(native->conn), first, NULL) : 0;
	if (err) {
		trs_native_set_state(native, TRS_QUEUE_STOPPED);
		trs_link_fail(native->link, -ECONNABORTED, "cannot post a receive: %pe",
			      ERR_PTR(err));
	}
}

void trs_buffer_recycle(struct trs_native *native, struct trs_buffer *buffer)
{
	lockdep_assert_held(&native->lock);
	list_add(&buffer->node, &native->free_buffers);
}

bool trs_hold_recv_buffer(struct trs_native *native, struct trs_buffer *buffer,
			  unsigned int ref_count)
{
	bool is_held;

	if (READ_ONCE(native->nr_held) >= trs_conn_config(native->conn)->max_held_buffers)
		return false;
	alloc_recv_buffers(native, READ_ONCE(native->credits.window) + 1, GFP_NOWAIT);
	spin_lock_bh(&native->lock);
	is_held = native->nr_usable > native->credits.window;
	if (is_held) {
		native->nr_usable--;
		native->nr_held++;
		buffer->ref_count = ref_count;
	}
	spin_unlock_bh(&native->lock);
	return is_held;
}

void trs_put_recv_buffer(struct trs_native *native, struct trs_buffer *buffer)
{
	lockdep_assert_held(&native->lock);
	if (--buffer->ref_count)
		return;
	if (native->state == TRS_QUEUE_DRAINED) {
		trs_buffer_free(native, buffer);
		return;
	}
	native->nr_held--;
	native->nr_usable++;
	trs_buffer_recycle(native, buffer);
}

/* The remote end ran out of credits for requests or replies, so double the window. */
static void grow_window(struct trs_native *native)
{
	unsigned int target_count = min(trs_get_next_window(READ_ONCE(native->credits.window)),
					trs_conn_config(native->conn)->max_window);

	alloc_recv_buffers(native, get_min_usable(native, target_count), GFP_NOWAIT);
	spin_lock_bh(&native->lock);
	if (native->nr_usable >= get_min_usable(native, target_count))
		native->credits.window = target_count;
	spin_unlock_bh(&native->lock);
}

void trs_shrink_receive_window(struct trs_native *native)
{
	struct trs_buffer *buffer, *next;

	lockdep_assert_held(&native->lock);
	if (native->in_use || trs_native_has_stopped(native)) {
		native->in_use = false;
		return;
	}
	if (trs_credits_reset_window(&native->credits))
		native->pending_flags |= TRS_HEADER_PING;
	list_for_each_entry_safe(buffer, next, &native->free_buffers, node) {
		if (native->nr_usable <= get_min_usable(native, native->credits.window))
			break;
		list_del(&buffer->node);
		list_del(&buffer->owned_node);
		native->nr_usable--;
		trs_buffer_unmap(native, buffer, DMA_FROM_DEVICE);
		trs_buffer_free(native, buffer);
	}
}

void trs_receives_drained(struct trs_native *native)
{
	struct trs_buffer *buffer, *next;

	spin_lock_bh(&native->lock);
	list_for_each_entry_safe(buffer, next, &native->owned, owned_node) {
		trs_buffer_unmap(native, buffer, DMA_FROM_DEVICE);
		if (!buffer->ref_count)
			trs_buffer_free(native, buffer);
	}
	trs_native_set_state(native, TRS_QUEUE_DRAINED);
	/* Ops that are still in a disk reference this queue pair until they are freed. */
	if (native->link->is_server && native->nr_ops)
		trs_link_get(native->link);
	spin_unlock_bh(&native->lock);
}

static const char *handle_header(struct trs_native *native, const struct trs_message *msg,
				 bool *starved)
{
	const char *error_message;

	spin_lock_bh(&native->lock);
	error_message = trs_credits_account_receive(&native->credits, msg);
	if (likely(!error_message)) {
		if (msg->flags & TRS_HEADER_PING) {
			native->pending_flags |= TRS_HEADER_PONG;
			native->padding_len = msg->extension_len;
		}
		native->in_use |= msg->nr_descriptors > 0;
		/* Only for I/O, which a link that has not joined a session cannot have. */
		*starved = msg->nr_descriptors && !trs_is_admin_cmd(msg->descriptors->code) &&
			   trs_credits_is_peer_starved(&native->credits);
	}
	spin_unlock_bh(&native->lock);
	return error_message;
}

static void receive_done(struct ib_cq *cq, struct ib_wc *wc)
{
	struct trs_buffer *buffer = container_of(wc->wr_cqe, struct trs_buffer, cqe);
	struct trs_native *native = trs_cq_native(cq);
	struct trs_link *link = native->link;
	struct trs_message msg;
	bool starved = false;
	const char *error_message;

	if (unlikely(wc->status != IB_WC_SUCCESS)) {
		trs_conn_failed(native->conn, "receive", wc);
		return;
	}
	if (unlikely(trs_link_error(link)))
		return;
	ib_dma_sync_single_for_cpu(cq->device, buffer->sge.addr, wc->byte_len, DMA_FROM_DEVICE);
	error_message = wc->opcode != IB_WC_RECV ? "not a SEND" :
			trs_decode_message(page_address(buffer->page), wc->byte_len,
					   !link->is_server, &msg) ?:
			handle_header(native, &msg, &starved);
	if (unlikely(error_message)) {
		trs_link_fail(link, -EPROTO, "invalid message: %s", error_message);
		return;
	}

	trace_trs_receive(native->conn, native->nr_received++, msg.nr_descriptors, wc->byte_len);
	trs_count(link->counters, TRS_MESSAGES_RECEIVED, 1);
	trs_conn_record_activity(native->conn);
	if (msg.flags & TRS_HEADER_PONG)
		trs_conn_handle_pong(native->conn);
	if (starved)
		grow_window(native);
	native->role_ops->received(native, buffer, &msg, wc);
}
