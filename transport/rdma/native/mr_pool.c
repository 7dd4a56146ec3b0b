// SPDX-License-Identifier: GPL-2.0-or-later
/*
 * A queue pair's pool of MRs, for its bulk ops. The pool starts small and grows when it is empty,
 * so that the ops of a stalled disk cannot block the others. Forward progress never depends on that
 * growth.
 */
#include "mr_pool.h"
#include "send.h"

void trs_resume_mr_waiters(struct trs_conn *conn)
{
	struct trs_native *native = conn->state;

	spin_lock_bh(&native->lock);
	list_splice_init(&native->mr_wait_list, &native->queue);
	trs_flush_send_queue(native);
	spin_unlock_bh(&native->lock);
}

void trs_mr_release(struct trs_native *native, struct trs_op *op)
{
	lockdep_assert_held(&native->lock);
	trs_mr_unmap(native->conn, op);
	list_splice_init(&native->mr_wait_list, &native->queue);
}

/* Adds @op's registration to the batch; returns as trs_role_ops.admit does. */
int trs_mr_register(struct trs_native *native, struct trs_op *op)
{
	struct trs_rdma_op *rdma_op = to_rdma_op(op);
	struct trs_batch *batch = &native->batch;

	if (batch->nr_regs == TRS_MAX_REGISTRATIONS || batch->nr_regs + 1 >= native->sq_avail)
		return -EAGAIN;
	rdma_op->mr = trs_mr_pool_get(native->conn);
	if (!rdma_op->mr) {
		list_move_tail(&op->node, &native->mr_wait_list);
		trs_mr_pool_grow(native->conn);
		return -EBUSY;
	}
	if (unlikely(!trs_mr_map(native->conn, op, &batch->regs[batch->nr_regs]))) {
		op->status = -EAGAIN;
		trs_mr_unmap(native->conn, op);
		list_move_tail(&op->node, &native->unmappable);
		queue_work(trs_recovery_wq, &native->work);
		return -EBUSY;
	}
	batch->nr_regs++;
	return 0;
}

/* Invalidates the MRs that the server's replies did not invalidate. */
void trs_invalidate_mrs(struct trs_native *native)
{
	while (unlikely(!list_empty(&native->to_invalidate)) && native->sq_avail) {
		struct trs_op *op = list_first_entry(&native->to_invalidate, struct trs_op, node);
		struct ib_send_wr wr = {
			.opcode = IB_WR_LOCAL_INV,
			.send_flags = IB_SEND_SIGNALED,
			.wr_cqe = &to_rdma_op(op)->cqe,
			.ex.invalidate_rkey = to_rdma_op(op)->mr->rkey,
		};

		list_del(&op->node);
		trs_post_send(native, &wr, 1);
	}
}
