// SPDX-License-Identifier: GPL-2.0-or-later
/*
 * Draining a queue pair.
 *
 * Not with ib_drain_qp(), which reports no failure, waits without a timeout, issues two firmware
 * commands, and sleeps for 200 ms on a polled completion queue.
 */
#include <linux/rcupdate.h>

#include "drain.h"

#define DRAIN_TIMEOUT	HZ

static void drain_wr_done(struct ib_cq *cq, struct ib_wc *wc)
{
	struct trs_drain *drain = container_of(wc->wr_cqe, struct trs_drain, cqe);

	if (atomic_dec_and_test(&drain->nr_pending))
		complete(&drain->done);
}

static int wait_for_drain_wrs(struct trs_rdma_conn *rdma_conn)
{
	bool is_polled = rdma_conn->cq->poll_ctx == IB_POLL_DIRECT;
	unsigned long deadline = jiffies + DRAIN_TIMEOUT;

	do {
		if (is_polled)
			ib_process_cq_direct(rdma_conn->cq, rdma_conn->cq->cqe);
		if (wait_for_completion_timeout(&rdma_conn->drain.done,
						is_polled ? 1 : DRAIN_TIMEOUT))
			return 0;
	} while (time_before(jiffies, deadline));
	return -ETIMEDOUT;
}

/*
 * For a stopped connection. Returns 0 once every work request has completed. After an error the
 * adapter may still be running them.
 */
int trs_conn_drain(struct trs_conn *conn)
{
	struct trs_rdma_conn *rdma_conn = to_rdma_conn(conn);
	struct trs_drain *drain = &rdma_conn->drain;
	struct ib_rdma_wr send = { .wr = { .wr_cqe = &drain->cqe, .opcode = IB_WR_RDMA_WRITE } };
	struct ib_qp_attr attr = { .qp_state = IB_QPS_ERR };
	struct ib_recv_wr receive = { .wr_cqe = &drain->cqe };

	drain->cqe.done = drain_wr_done;
	atomic_set(&drain->nr_pending, 2);
	init_completion(&drain->done);
	return ib_modify_qp(rdma_conn->qp, &attr, IB_QP_STATE) ?:
	       ib_post_send(rdma_conn->qp, &send.wr, NULL) ?:
	       ib_post_recv(rdma_conn->qp, &receive, NULL) ?: wait_for_drain_wrs(rdma_conn);
}

static void ignore_cq_event(struct ib_cq *cq, void *context)
{
}

/*
 * After a failed drain: no completion handler runs once this returns. ib_free_cq() ensures that
 * too, but only after the queue pair, which the handlers use, has been destroyed.
 */
void trs_conn_disable_completions(struct trs_conn *conn)
{
	struct ib_cq *cq = to_rdma_conn(conn)->cq;

	WRITE_ONCE(cq->comp_handler, ignore_cq_event);
	if (cq->poll_ctx == IB_POLL_SOFTIRQ)
		irq_poll_disable(&cq->iop);
	/* For an interrupt that has the previous comp_handler, and a poll that is rearming. */
	synchronize_rcu();
	if (cq->poll_ctx == IB_POLL_SOFTIRQ)
		irq_poll_enable(&cq->iop);
	else if (cq->poll_ctx == IB_POLL_WORKQUEUE)
		cancel_work_sync(&cq->work);
}
