// SPDX-License-Identifier: GPL-2.0-or-later
/*
 * The receive queue. RTRS has no credits: a sender that finds no receive retries. Receives complete
 * in posting order, so a counter gives each one's index in recv_ring.
 */
#include "buffer.h"
#include "receive.h"
#include "send.h"

#define SLOT		sizeof(struct trs_rtrs_new_key)
#define REPOST_BATCH	8

static void receive_done(struct ib_cq *cq, struct ib_wc *wc);
static struct ib_cqe receive_cqe = { .done = receive_done };

static u32 get_slot_offset(unsigned int number)
{
	return number % TRS_RTRS_RECEIVES * SLOT;
}

static int post_batch(struct trs_rtrs_queue *queue)
{
	struct ib_recv_wr wrs[REPOST_BATCH];
	struct ib_sge sges[REPOST_BATCH];
	struct trs_link *link = queue->link;
	u64 dma = trs_rtrs_sync_for_device(link, &queue->recv_ring,
					   get_slot_offset(queue->nr_posted), REPOST_BATCH * SLOT);
	unsigned int i;

	for (i = 0; i < REPOST_BATCH; i++) {
		sges[i] = (struct ib_sge) { dma + i * SLOT, SLOT, trs_link_lkey(link) };
		wrs[i] = (struct ib_recv_wr) {
			.next = i + 1 < REPOST_BATCH ? &wrs[i + 1] : NULL,
			.wr_cqe = &receive_cqe,
			.sg_list = &sges[i],
			.num_sge = 1,
		};
	}
	queue->nr_posted += REPOST_BATCH;
	return ib_post_recv(trs_conn_qp(queue->conn), wrs, NULL);
}

/* Under the lock, so that no receive is posted after the one that ends a drain. */
static void repost_receives(struct trs_rtrs_queue *queue)
{
	int err;

	spin_lock_bh(&queue->lock);
	err = trs_rtrs_has_stopped(queue) ? 0 : post_batch(queue);
	spin_unlock_bh(&queue->lock);
	if (unlikely(err))
		trs_link_fail(queue->link, -ECONNABORTED, "cannot post a receive: %pe",
			      ERR_PTR(err));
}

static bool check_receive(struct trs_rtrs_queue *queue, const struct ib_wc *wc)
{
	if (unlikely(wc->status != IB_WC_SUCCESS)) {
		trs_conn_failed(queue->conn, "receive", wc);
		return false;
	}
	trs_conn_record_activity(queue->conn);
	trs_count(queue->link->counters, TRS_MESSAGES_RECEIVED, 1);
	return true;
}

static bool is_signal(const struct ib_wc *wc, enum trs_rtrs_signal signal)
{
	return (wc->wc_flags & IB_WC_WITH_IMM) &&
	       be32_to_cpu(wc->ex.imm_data) >> TRS_RTRS_PAYLOAD_BITS == signal;
}

static void receive_done(struct ib_cq *cq, struct ib_wc *wc)
{
	struct trs_rtrs_queue *queue = trs_rtrs_cq_queue(cq);
	u32 offset = get_slot_offset(queue->nr_received++);
	struct trs_link *link = queue->link;
	const char *error_message = NULL;

	if (!check_receive(queue, wc))
		return;
	if (unlikely(is_signal(wc, TRS_RTRS_PING)))
		trs_rtrs_flush_send_queue(queue, &queue->pong_pending);
	else if (unlikely(is_signal(wc, TRS_RTRS_PONG)))
		trs_conn_handle_pong(queue->conn);
	else
		error_message =
			queue->role_ops->handle_message(queue, wc,
							trs_rtrs_sync_for_cpu(link,
									      &queue->recv_ring,
									      offset, SLOT));
	if (unlikely(error_message))
		trs_link_fail(link, -EPROTO, "invalid RTRS message: %s", error_message);
	else if (!(queue->nr_received % REPOST_BATCH))
		repost_receives(queue);
}

static void info_received(struct ib_cq *cq, struct ib_wc *wc)
{
	struct trs_rtrs_queue *queue = trs_rtrs_cq_queue(cq);
	const char *error_message = "the first message is not a SEND";

	if (!check_receive(queue, wc))
		return;
	trs_rtrs_sync_for_cpu(queue->link, &queue->info, 0, queue->info.size);
	if (wc->opcode == IB_WC_RECV)
		error_message = queue->role_ops->handle_info(queue, wc->byte_len);
	if (error_message)
		trs_link_fail(queue->link, -EPROTO,
			      "invalid RTRS info exchange: %s", error_message);
}

static int post_info(struct trs_rtrs_queue *queue)
{
	static struct ib_cqe cqe = { .done = info_received };
	struct ib_sge sge = { queue->info.dma, queue->info.size, trs_link_lkey(queue->link) };
	struct ib_recv_wr wr = { .wr_cqe = &cqe, .sg_list = &sge, .num_sge = 1 };

	return ib_post_recv(trs_conn_qp(queue->conn), &wr, NULL);
}

int trs_rtrs_receives_start(struct trs_rtrs_queue *queue)
{
	int err = trs_rtrs_buffer_alloc(queue->link, &queue->recv_ring, TRS_RTRS_RECEIVES * SLOT,
					DMA_FROM_DEVICE);
	unsigned int i;

	if (!err && !queue->conn->index)
		err = post_info(queue);
	for (i = 0; !err && i < TRS_RTRS_RECEIVES / REPOST_BATCH; i++) {
		spin_lock_bh(&queue->lock);
		err = post_batch(queue);
		spin_unlock_bh(&queue->lock);
	}
	return err;
}
