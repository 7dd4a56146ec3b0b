// SPDX-License-Identifier: GPL-2.0-or-later
/* An adapter's rules for the kernel's work queues and completion queues. */

#include <linux/delay.h>

#include "strict_device.h"
#include "rxe_queue.h"

/* How long the consumer gets to poll the completions of a queue pair that could not be stopped. */
#define LATE_COMPLETION_MS 50

/* An adapter's driver reuses a slot only after it has polled that or a later completion. */
int strict_reserve_send(struct rxe_qp *qp, const struct ib_send_wr *wr)
{
	struct ib_device *ibdev = qp->ibqp.device;
	struct strict_qp *state = &qp->strict;
	u32 used_slots = state->posted_sends - READ_ONCE(state->polled_sends);

	if (!strict_check_limit(ibdev, "num_sge", wr->num_sge, state->cap.max_send_sge))
		return -EINVAL;
	if (wr->opcode == IB_WR_RDMA_READ &&
	    !strict_check_limit(ibdev, "num_sge of a read", wr->num_sge, ibdev->attrs.max_sge_rd))
		return -EINVAL;
	if (!strict_check_limit(ibdev, "send queue depth", used_slots + 1, state->cap.max_send_wr))
		return -ENOMEM;
	if (wr->opcode == IB_WR_REG_MR)
		to_rmr(reg_wr(wr)->mr)->strict_qp_index = qp->elem.index;
	state->posted_sends++;
	return 0;
}

int strict_reserve_receive(struct rxe_qp *qp)
{
	struct strict_qp *state = &qp->strict;

	if (strict_check_limit(qp->ibqp.device, "receive queue depth",
			       atomic_inc_return(&state->unpolled_receives),
			       state->cap.max_recv_wr))
		return 0;
	atomic_dec(&state->unpolled_receives);
	return -ENOMEM;
}

/* Called for every send, in order. @cqe is posted only if the send is signalled or has failed. */
void strict_complete_send(struct rxe_qp *qp, struct rxe_cqe *cqe)
{
	cqe->strict.is_send = true;
	cqe->strict.completed_sends = ++qp->strict.completed_sends;
}

void strict_post_cqe(struct rxe_cq *cq, struct rxe_cqe *cqe)
{
	if (cq->is_user)
		return;
	cqe->strict.qp_index = to_rqp(cqe->ibwc.qp)->elem.index;
	strict_check_limit(cq->ibcq.device, "completion queue depth",
			   queue_count(cq->queue, QUEUE_TYPE_TO_CLIENT) + 1, cq->strict.size);
}

/* Returns false if the queue pair has been destroyed: drivers discard its completions. */
bool strict_poll_cqe(struct rxe_cq *cq, const struct rxe_cqe *cqe)
{
	struct rxe_pool *pool = &to_rdev(cq->ibcq.device)->qp_pool;
	struct rxe_qp *qp = rxe_pool_get_index(pool, cqe->strict.qp_index);

	if (!qp)
		return false;
	if (cqe->strict.is_send)
		WRITE_ONCE(qp->strict.polled_sends, cqe->strict.completed_sends);
	else
		atomic_dec(&qp->strict.unpolled_receives);
	rxe_put(qp);
	return true;
}

static void check_buffers(struct rxe_qp *qp, const struct rxe_dma_info *dma, bool is_write)
{
	const struct rxe_sge *sge;

	for (sge = dma->sge; sge < dma->sge + dma->num_sge; sge++)
		if (sge->lkey == qp->ibqp.pd->local_dma_lkey)
			strict_check_dma(qp->ibqp.device, sge->addr, sge->length, is_write);
}

/* Returns the posted work request that follows @offset others, or NULL. */
static void *get_posted_wqe(struct rxe_queue *queue, u32 offset)
{
	if (!queue || offset >= queue_count(queue, QUEUE_TYPE_FROM_CLIENT))
		return NULL;
	return queue_addr_from_index(queue,
				     queue_get_consumer(queue, QUEUE_TYPE_FROM_CLIENT) + offset);
}

static void check_posted_buffers(struct rxe_qp *qp)
{
	struct rxe_recv_wqe *receive;
	struct rxe_send_wqe *send;
	u32 offset;

	for (offset = 0; (send = get_posted_wqe(qp->sq.queue, offset)); offset++)
		if (!(send->mask & WR_LOCAL_OP_MASK) && !(send->wr.send_flags & IB_SEND_INLINE))
			check_buffers(qp, &send->dma, send->wr.opcode == IB_WR_RDMA_READ);
	for (offset = 0; (receive = get_posted_wqe(qp->rq.queue, offset)); offset++)
		check_buffers(qp, &receive->dma, true);
}

/* Checks the first byte of each MR that @qp has registered and that the peer can still access. */
static void check_remote_mrs(struct rxe_qp *qp)
{
	struct rxe_pool *pool = &to_rdev(qp->ibqp.device)->mr_pool;
	unsigned long index;
	void *entry;

	xa_for_each(&pool->xa, index, entry) {
		struct rxe_mr *mr = rxe_pool_get_index(pool, index);

		if (!mr)
			continue;
		if (mr->strict_qp_index == qp->elem.index && mr->state == RXE_MR_STATE_VALID &&
		    (mr->access & RXE_ACCESS_REMOTE))
			strict_check_dma(qp->ibqp.device, page_to_phys(mr->page_info[0].page) +
					 offset_in_page(mr->ibmr.iova), 1,
					 mr->access & IB_ACCESS_REMOTE_WRITE);
		rxe_put(mr);
	}
}

/*
 * A queue pair that could not be stopped may access its buffers and complete its work requests
 * until it is destroyed. This does both at the last moment, so that a test needs no race.
 */
void strict_finish_late_work(struct rxe_qp *qp)
{
	if (!qp->strict.stop_failed || qp_state(qp) == IB_QPS_ERR)
		return;
	rxe_disable_task(&qp->recv_task);
	rxe_disable_task(&qp->send_task);
	check_posted_buffers(qp);
	check_remote_mrs(qp);
	rxe_enable_task(&qp->recv_task);
	rxe_enable_task(&qp->send_task);
	rxe_qp_error(qp);
	msleep(LATE_COMPLETION_MS);
}
