// SPDX-License-Identifier: GPL-2.0-or-later
/*
 * The send queue. Work requests accumulate in a chain, which a flush posts together. An entry is
 * free again only when a later signalled one has completed.
 */
#include "send.h"

static void empty_write_done(struct ib_cq *cq, struct ib_wc *wc);
static struct ib_cqe empty_write_cqe = { .done = empty_write_done };

/* If the send succeeded, calls @clear_pending_event under the lock for the op whose cqe it has. */
void trs_rtrs_handle_send_done(struct ib_cq *cq, struct ib_wc *wc,
			       void (*clear_pending_event)(struct trs_rtrs_queue *queue,
							   struct trs_op *op,
							   struct list_head *done))
{
	struct trs_rtrs_queue *queue = trs_rtrs_cq_queue(cq);
	LIST_HEAD(done);
	u16 freed;

	if (unlikely(wc->status != IB_WC_SUCCESS)) {
		trs_conn_failed(queue->conn, "send", wc);
		return;
	}
	/* An invalidation completes locally, and so does a send on iWARP. */
	if (wc->opcode != IB_WC_LOCAL_INV && wc->wr_cqe != &empty_write_cqe &&
	    !rdma_protocol_iwarp(trs_conn_device(queue->conn), queue->link->hca_port))
		trs_conn_record_activity(queue->conn);

	spin_lock_bh(&queue->lock);
	if (kfifo_get(&queue->signalled, &freed))
		queue->sq_avail += freed;
	if (clear_pending_event)
		clear_pending_event(queue, trs_wc_to_op(wc), &done);
	trs_rtrs_flush_locked(queue, &done);
	spin_unlock_bh(&queue->lock);
	trs_rtrs_complete_ops(queue, &done);
}

static void send_done(struct ib_cq *cq, struct ib_wc *wc)
{
	trs_rtrs_handle_send_done(cq, wc, NULL);
}

static struct ib_cqe send_cqe = { .done = send_done };

/* An adapter acknowledges it even if its host has hung, so skip link->last_activity. */
static void empty_write_done(struct ib_cq *cq, struct ib_wc *wc)
{
	struct trs_conn *conn = cq->cq_context;

	if (wc->status == IB_WC_SUCCESS) {
		WRITE_ONCE(conn->last_activity, jiffies);
		trs_conn_handle_pong(conn);
	}
	trs_rtrs_handle_send_done(cq, wc, NULL);
}

static void post_chain(struct trs_rtrs_queue *queue)
{
	unsigned int i;
	int err;

	if (!queue->nr_wrs)
		return;
	for (i = 1; i < queue->nr_wrs; i++)
		queue->wrs[i - 1].wr.next = &queue->wrs[i].wr;
	err = trs_rtrs_has_stopped(queue) ? 0 :
	      ib_post_send(trs_conn_qp(queue->conn), &queue->wrs[0].wr, NULL);
	queue->nr_wrs = 0;
	queue->nr_sges = 0;
	if (unlikely(err)) {
		trs_rtrs_set_state(queue, TRS_QUEUE_STOPPED);
		trs_link_fail(queue->link, -ECONNABORTED, "cannot post a send: %pe", ERR_PTR(err));
	}
}

bool trs_rtrs_has_sq_space(struct trs_rtrs_queue *queue, unsigned int nr_wrs)
{
	bool stalled = queue->sq_avail < nr_wrs;

	if (unlikely(stalled && !queue->stalled))
		trs_count(queue->link->counters, TRS_SEND_QUEUE_STALLS, 1);
	queue->stalled = stalled;
	return !stalled && !trs_rtrs_has_stopped(queue);
}

union trs_rtrs_wr *trs_rtrs_add_wr(struct trs_rtrs_queue *queue, enum ib_wr_opcode opcode)
{
	union trs_rtrs_wr *added;

	lockdep_assert_held(&queue->lock);
	if (queue->nr_wrs == TRS_RTRS_CHAIN || queue->nr_sges > TRS_MAX_SGE)
		post_chain(queue);
	added = &queue->wrs[queue->nr_wrs++];
	memset(added, 0, sizeof(*added));
	added->wr.opcode = opcode;
	added->wr.wr_cqe = &send_cqe;
	added->wr.sg_list = &queue->sges[queue->nr_sges];
	queue->sq_avail--;
	queue->unsignalled++;
	return added;
}

static union trs_rtrs_wr *get_last_wr(struct trs_rtrs_queue *queue)
{
	return &queue->wrs[queue->nr_wrs - 1];
}

void trs_rtrs_add_sge(struct trs_rtrs_queue *queue, u64 dma, u32 len)
{
	u32 key = trs_link_lkey(queue->link);

	queue->sges[queue->nr_sges++] = (struct ib_sge) { dma, len, key };
	get_last_wr(queue)->wr.num_sge++;
}

void trs_rtrs_add_signal(struct trs_rtrs_queue *queue, u32 immediate)
{
	trs_rtrs_add_wr(queue, IB_WR_RDMA_WRITE_WITH_IMM)->wr.ex.imm_data = cpu_to_be32(immediate);
}

static union trs_rtrs_wr *add_write_sge(struct trs_rtrs_queue *queue, union trs_rtrs_wr *write,
					u64 dma, u32 len, struct trs_rtrs_remote *to)
{
	if (!write || write->wr.num_sge == trs_conn_cap(queue->conn)->max_send_sge) {
		write = trs_rtrs_add_wr(queue, IB_WR_RDMA_WRITE);
		write->rdma.remote_addr = to->addr;
		write->rdma.rkey = to->key;
	}
	trs_rtrs_add_sge(queue, dma, len);
	to->addr += len;
	return write;
}

/*
 * Writes @op's mapped pages and then @tail, if there is one. Not with rdma_rw, which can neither
 * end with an immediate nor gather a header behind the data.
 */
union trs_rtrs_wr *trs_rtrs_add_write(struct trs_rtrs_queue *queue, const struct trs_op *op,
				      const struct ib_sge *tail, struct trs_rtrs_remote to)
{
	union trs_rtrs_wr *write = NULL;
	struct scatterlist *sg;
	int i;

	if (op) {
		for_each_sg(trs_op_get_mapped_sg(op), sg, to_rdma_op(op)->mapped, i)
			write = add_write_sge(queue, write, sg_dma_address(sg), sg_dma_len(sg),
					      &to);
	}
	return tail ? add_write_sge(queue, write, tail->addr, tail->length, &to) : write;
}

/* The handler of @cqe, if there is one, calls trs_rtrs_handle_send_done(). */
void trs_rtrs_end_wr_chain(struct trs_rtrs_queue *queue, struct ib_cqe *cqe)
{
	struct ib_send_wr *last = &get_last_wr(queue)->wr;

	if (last->opcode != IB_WR_LOCAL_INV)
		trs_count(queue->link->counters, TRS_MESSAGES_SENT, 1);
	if (!cqe && queue->unsignalled < TRS_RTRS_SIGNAL_EVERY)
		return;
	last->wr_cqe = cqe ?: &send_cqe;
	last->send_flags |= IB_SEND_SIGNALED;
	kfifo_put(&queue->signalled, queue->unsignalled);
	queue->unsignalled = 0;
}

/* Signalled, so that the adapter's acknowledgment counts as activity if the remote CPU is busy. */
static void add_heartbeat(struct trs_rtrs_queue *queue, bool *is_pending,
			  enum trs_rtrs_signal signal)
{
	if (likely(!*is_pending) || queue->conn->index || queue->state != TRS_QUEUE_LIVE ||
	    !trs_rtrs_has_sq_space(queue, 1))
		return;
	*is_pending = false;
	trs_rtrs_add_signal(queue, trs_rtrs_make_immediate(signal, 0));
	trs_rtrs_end_wr_chain(queue, &send_cqe);
}

/* RTRS allows heartbeats only on the first queue pair. On another, an empty write replaces one. */
static void add_empty_write(struct trs_rtrs_queue *queue)
{
	if (!trs_rtrs_has_sq_space(queue, 1))
		return;
	queue->ping_pending = false;
	trs_rtrs_add_wr(queue, IB_WR_RDMA_WRITE);
	trs_rtrs_end_wr_chain(queue, &empty_write_cqe);
}

/* Posts all pending work requests that fit in the send queue. */
void trs_rtrs_flush_locked(struct trs_rtrs_queue *queue, struct list_head *done)
{
	lockdep_assert_held(&queue->lock);
	if (unlikely(trs_rtrs_has_stopped(queue)))
		return;
	add_heartbeat(queue, &queue->pong_pending, TRS_RTRS_PONG);
	if (unlikely(queue->ping_pending) && queue->conn->index)
		add_empty_write(queue);
	else
		add_heartbeat(queue, &queue->ping_pending, TRS_RTRS_PING);
	queue->role_ops->post(queue, done);
	post_chain(queue);
}

/* Flushes, after setting @heartbeat if it is not NULL. */
void trs_rtrs_flush_send_queue(struct trs_rtrs_queue *queue, bool *heartbeat)
{
	LIST_HEAD(done);

	spin_lock_bh(&queue->lock);
	if (heartbeat)
		*heartbeat = true;
	trs_rtrs_flush_locked(queue, &done);
	spin_unlock_bh(&queue->lock);
	trs_rtrs_complete_ops(queue, &done);
}

/* Schedules role_ops->work and a flush. The caller ensures that @queue has not stopped. */
void trs_rtrs_schedule_work(struct trs_rtrs_queue *queue)
{
	mod_delayed_work(trs_recovery_wq, &queue->work, 0);
}
