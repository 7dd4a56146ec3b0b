// SPDX-License-Identifier: GPL-2.0-or-later
/* A queue pair, on both ends and in any protocol: its creation, errors and polling. */
#include "conn.h"
#include "device.h"
#include "work.h"

#define RNR_TIMER_640_US	12
#define POLL_BUDGET		16

void trs_conn_failed(struct trs_conn *conn, const char *operation, const struct ib_wc *wc)
{
	trs_link_fail(conn->link, -ECONNABORTED, "%s failed: %s", operation,
		      ib_wc_status_msg(wc->status));
}

/* CM events that mean the same in every state. */
void trs_conn_event(struct trs_conn *conn, const struct rdma_cm_event *event)
{
	struct trs_link *link = conn->link;

	switch (event->event) {
	case RDMA_CM_EVENT_DISCONNECTED:
	case RDMA_CM_EVENT_TIMEWAIT_EXIT:
		trs_link_fail(link, -ECONNRESET, "the peer disconnected");
		break;
	case RDMA_CM_EVENT_DEVICE_REMOVAL:
		trs_link_fail(link, -ENODEV, "the RDMA device was removed");
		break;
	case RDMA_CM_EVENT_ADDR_ERROR:
	case RDMA_CM_EVENT_ROUTE_ERROR:
	case RDMA_CM_EVENT_CONNECT_ERROR:
	case RDMA_CM_EVENT_UNREACHABLE:
	case RDMA_CM_EVENT_REJECTED:
	case RDMA_CM_EVENT_ADDR_CHANGE:
		if (event->status == -ENODEV)
			trs_link_fail(link, -ENODEV, "no RDMA device has a route to the peer");
		else
			trs_link_fail(link, -EHOSTUNREACH, "the peer cannot be reached: %s (%d)",
				      rdma_event_msg(event->event), event->status);
		break;
	default:
		break;
	}
}

static void handle_qp_event(struct ib_event *event, void *context)
{
	struct trs_conn *conn = context;

	switch (event->event) {
	case IB_EVENT_QP_FATAL:
	case IB_EVENT_QP_REQ_ERR:
	case IB_EVENT_QP_ACCESS_ERR:
		trs_link_fail(conn->link, -ECONNABORTED, "%s", ib_event_msg(event->event));
		break;
	default:
		break;
	}
}

/* Returns NULL after failing @link. */
struct trs_conn *trs_rdma_conn_alloc(struct trs_link *link, unsigned int index)
{
	struct trs_conn *conn = trs_conn_alloc(link, index, sizeof(struct trs_rdma_conn));

	if (!conn)
		return NULL;
	to_rdma_conn(conn)->step = -1;
	spin_lock_init(&to_rdma_conn(conn)->poll_lock);
	trs_conn_init_work(conn);
	return conn;
}

/* A server's completions run in the worker that goes on to submit them, which saves a wake-up. */
static enum ib_poll_context get_poll_context(const struct trs_conn *conn)
{
	if (conn->link->is_server)
		return IB_POLL_WORKQUEUE;
	return trs_conn_is_polled(conn) ? IB_POLL_DIRECT : IB_POLL_SOFTIRQ;
}

/* A server's queue pairs start concurrently, so the first to finish provides the link's PD. */
static int alloc_pd(struct trs_link *link)
{
	struct trs_rdma_link *rdma_link = to_rdma_link(link);
	struct ib_pd *pd;

	if (READ_ONCE(rdma_link->pd))
		return 0;
	pd = ib_alloc_pd(rdma_link->ib, 0);
	if (IS_ERR(pd))
		return trs_link_fail(link, PTR_ERR(pd),
				     "cannot allocate a protection domain: %pe", pd);
	if (cmpxchg(&rdma_link->pd, NULL, pd))
		ib_dealloc_pd(pd);
	return 0;
}

/*
 * The InfiniBand CM, which RoCE also uses, has one worker on each CPU for all devices. If it knew
 * the queue pair it would modify it in that worker, so this driver makes those transitions itself.
 */
static bool uses_ib_cm(const struct trs_conn *conn)
{
	const struct rdma_cm_id *cm_id = to_rdma_conn(conn)->cm_id;

	return rdma_cap_ib_cm(cm_id->device, cm_id->port_num);
}

static int modify_qp(struct trs_conn *conn, enum ib_qp_state state,
		     const struct rdma_conn_param *accept_param)
{
	struct trs_rdma_conn *rdma_conn = to_rdma_conn(conn);
	struct ib_qp_attr attr = { .qp_state = state };
	int mask, err;

	err = rdma_init_qp_attr(rdma_conn->cm_id, &attr, &mask);
	if (accept_param) {
		attr.max_dest_rd_atomic = accept_param->responder_resources;
		attr.max_rd_atomic = accept_param->initiator_depth;
	}
	return err ?: ib_modify_qp(rdma_conn->qp, &attr, mask);
}

static int create_qp(struct trs_conn *conn, struct ib_qp_init_attr *attr)
{
	struct trs_rdma_conn *rdma_conn = to_rdma_conn(conn);
	struct ib_pd *pd = to_rdma_link(conn->link)->pd;
	struct ib_qp *qp;
	int err;

	if (!uses_ib_cm(conn)) {
		err = rdma_create_qp(rdma_conn->cm_id, pd, attr);
		rdma_conn->qp = rdma_conn->cm_id->qp;
		return err;
	}
	attr->port_num = rdma_conn->cm_id->port_num;
	qp = ib_create_qp(pd, attr);
	if (IS_ERR(qp))
		return PTR_ERR(qp);
	rdma_conn->qp = qp;
	/* A client has the attributes for this only after the server's reply. */
	return conn->link->is_server ? modify_qp(conn, IB_QPS_INIT, NULL) : 0;
}

int trs_conn_create_qp(struct trs_conn *conn)
{
	struct trs_rdma_conn *rdma_conn = to_rdma_conn(conn);
	struct trs_link *link = conn->link;
	struct ib_qp_init_attr attr = {
		.event_handler = handle_qp_event,
		.qp_context = conn,
		.sq_sig_type = IB_SIGNAL_REQ_WR,
		.qp_type = IB_QPT_RC,
	};
	struct ib_cq *cq;
	int err;

	err = alloc_pd(link);
	if (err)
		return err;
	rdma_conn->config = trs_get_adapter_config(trs_link_device(link));
	trs_get_rdma_ops(link)->size_queues(conn, &rdma_conn->cap);
	attr.cap = rdma_conn->cap;
	attr.cap.max_send_wr += TRS_DRAIN_WRS;
	attr.cap.max_recv_wr += TRS_DRAIN_WRS;

	/* When a queue pair fails, unsignalled work requests complete too. */
	cq = ib_alloc_cq(trs_link_device(link), conn, attr.cap.max_send_wr + attr.cap.max_recv_wr,
			 trs_device_get_vector(conn), get_poll_context(conn));
	if (IS_ERR(cq))
		return trs_link_fail(link, PTR_ERR(cq),
				     "cannot create a completion queue: %pe", cq);
	rdma_conn->cq = cq;
	attr.send_cq = cq;
	attr.recv_cq = cq;
	err = create_qp(conn, &attr);
	if (err)
		return trs_link_fail(link, err, "cannot create a queue pair: %pe", ERR_PTR(err));
	rdma_conn->qp->max_read_sge = min(rdma_conn->qp->max_read_sge, rdma_conn->config.read_sge);
	rdma_set_min_rnr_timer(rdma_conn->cm_id, RNR_TIMER_640_US);
	return 0;
}

/*
 * Makes the queue pair ready to send: on a server before its accept, and on a client, which has no
 * @accept_param, after the server's reply.
 */
int trs_conn_activate_qp(struct trs_conn *conn, const struct rdma_conn_param *accept_param)
{
	int err;

	if (!uses_ib_cm(conn))
		return 0;
	err = accept_param ? 0 : modify_qp(conn, IB_QPS_INIT, NULL);
	err = err ?: modify_qp(conn, IB_QPS_RTR, accept_param) ?:
	      modify_qp(conn, IB_QPS_RTS, accept_param);
	return err ? trs_link_fail(conn->link, err, "cannot activate a queue pair: %pe",
				   ERR_PTR(err)) : 0;
}

/* Accepts a client's request, or with no @param a server's reply. */
int trs_conn_accept(struct trs_conn *conn, struct rdma_conn_param *param)
{
	struct rdma_cm_id *cm_id = to_rdma_conn(conn)->cm_id;
	int err;

	rdma_lock_handler(cm_id);
	err = rdma_accept(cm_id, param);
	rdma_unlock_handler(cm_id);
	return err ? trs_link_fail(conn->link, err, "cannot accept: %pe", ERR_PTR(err)) : 0;
}

int trs_conn_poll(struct trs_conn *conn)
{
	struct trs_rdma_conn *rdma_conn = to_rdma_conn(conn);
	int found = 0;

	if (!spin_trylock(&rdma_conn->poll_lock))
		return 0;
	if (rdma_conn->polling)
		found = ib_process_cq_direct(rdma_conn->cq, POLL_BUDGET);
	spin_unlock(&rdma_conn->poll_lock);
	return found;
}
