// SPDX-License-Identifier: GPL-2.0-or-later
/* The client's side of connecting a link: its first queue pair, then the others in parallel. */
#include "../connect.h"
#include "../link_size.h"
#include "cm_address.h"
#include "conn.h"
#include "connect.h"
#include "device.h"
#include "work.h"

struct trs_rdma_connect {
	struct sockaddr_storage src, dst;
};

static void handle_reject(struct trs_conn *conn, struct rdma_cm_event *event)
{
	struct rdma_cm_id *cm_id = to_rdma_conn(conn)->cm_id;
	const struct trs_connect_reply *reply;
	struct trs_link *link = conn->link;
	u8 len;

	reply = rdma_consumer_reject_data(cm_id, event, &len);
	if (!reply || trs_check_connect_reply(reply, len)) {
		/* Over Soft-iWARP a reject can arrive as a bare reset. */
		trs_link_fail(link, -ECONNREFUSED, "connection refused (%s): the server %s",
			      rdma_reject_msg(cm_id, event->status),
			      event->status == -ECONNRESET ? "may not admit this address" :
							     "has no export on this port");
		return;
	}
	trs_link_handle_reject(link, (s16)le16_to_cpu(reply->error),
			       rdma_protocol_ib(cm_id->device, cm_id->port_num) ?
			       ", or IPoIB on the server does not resolve it to this port" : "");
}

static int handle_accept(struct trs_conn *conn, const struct rdma_conn_param *param)
{
	const struct trs_connect_reply *reply = param->private_data;
	struct trs_link *link = conn->link;
	const char *error_message = trs_check_connect_reply(reply, param->private_data_len);

	if (error_message)
		return trs_link_fail(link, -EPROTO, "not a trs server: %s", error_message);
	if (!conn->index)
		trs_link_limit_optional_conns(link, reply->nr_optional_conns);
	return trs_get_rdma_ops(link)->handle_accept(link, reply);
}

static int handle_cm_event(struct rdma_cm_id *cm_id, struct rdma_cm_event *event)
{
	struct trs_conn *conn = cm_id->context;

	switch (event->event) {
	case RDMA_CM_EVENT_CONNECT_RESPONSE:
	case RDMA_CM_EVENT_ESTABLISHED:
		if (handle_accept(conn, &event->param.conn))
			break;
		fallthrough;
	case RDMA_CM_EVENT_ADDR_RESOLVED:
	case RDMA_CM_EVENT_ROUTE_RESOLVED:
		/* Pairs with wait_for_cm_event(). */
		smp_store_release(&to_rdma_conn(conn)->step, event->event);
		wake_up_all(&conn->link->wait);
		break;
	case RDMA_CM_EVENT_REJECTED:
		handle_reject(conn, event);
		break;
	default:
		trs_conn_event(conn, event);
	}
	return 0;
}

static unsigned long get_remaining_time(unsigned long deadline)
{
	return max_t(long, deadline - jiffies, 1);
}

static int wait_for_cm_event(struct trs_conn *conn, int step, unsigned long deadline)
{
	struct trs_link *link = conn->link;

	/* Pairs with handle_cm_event(). */
	if (!wait_event_timeout(link->wait, smp_load_acquire(&to_rdma_conn(conn)->step) == step ||
				trs_link_error(link), get_remaining_time(deadline)))
		return trs_link_fail(link, -ETIMEDOUT,
				     "the connect timed out with no response from the server");
	return trs_link_error(link);
}

/*
 * The CM crashes if an ID with a query in progress is destroyed while the CM releases its device.
 * An attached link is closed before that release can begin.
 */
static int attach_bound_device(struct trs_conn *conn)
{
	struct trs_rdma_conn *rdma_conn = to_rdma_conn(conn);

	return rdma_conn->cm_id->device ? trs_device_attach(conn->link, rdma_conn->cm_id) : 0;
}

static int resolve_server(struct trs_conn *conn, struct sockaddr_storage *src,
			  struct sockaddr_storage *dst, unsigned long deadline)
{
	unsigned int ms = jiffies_to_msecs(get_remaining_time(deadline));
	struct trs_link *link = conn->link;
	struct rdma_cm_id *cm_id;
	int err;

	cm_id = rdma_create_id(&init_net, handle_cm_event, conn,
			       dst->ss_family == AF_IB ? RDMA_PS_IB : RDMA_PS_TCP, IB_QPT_RC);
	if (IS_ERR(cm_id))
		return trs_link_fail(link, PTR_ERR(cm_id), "cannot create a CM ID: %pe", cm_id);
	to_rdma_conn(conn)->cm_id = cm_id;
	rdma_set_ack_timeout(cm_id, TRS_ACK_TIMEOUT);

	/* If rdma_resolve_addr() has to bind, it warns on a concurrent device removal. */
	err = rdma_bind_addr(cm_id, (struct sockaddr *)src) ?: attach_bound_device(conn) ?:
	      rdma_resolve_addr(cm_id, (struct sockaddr *)src, (struct sockaddr *)dst, ms);
	if (err == -ENODEV || err == -EADDRNOTAVAIL)
		return trs_link_fail(link, err, "no RDMA device has the source address");
	if (err)
		return trs_link_fail(link, err, "cannot resolve the address: %pe", ERR_PTR(err));
	err = wait_for_cm_event(conn, RDMA_CM_EVENT_ADDR_RESOLVED, deadline) ?:
	      attach_bound_device(conn) ?: trs_apply_link_settings(link, cm_id);
	if (err)
		return err;
	err = rdma_resolve_route(cm_id, ms);
	if (err)
		return trs_link_fail(link, err, "cannot resolve the route: %pe", ERR_PTR(err));
	return wait_for_cm_event(conn, RDMA_CM_EVENT_ROUTE_RESOLVED, deadline);
}

static int run_handshake(struct trs_conn *conn, unsigned long deadline)
{
	struct rdma_cm_id *cm_id = to_rdma_conn(conn)->cm_id;
	struct trs_link *link = conn->link;
	struct trs_connect_request request = trs_make_connect_request(link, conn->index);
	struct rdma_conn_param param = {
		.private_data = &request,
		.private_data_len = sizeof(request),
		.responder_resources = min_t(u32, trs_conn_device(conn)->attrs.max_qp_rd_atom,
					     TRS_MAX_RDMA_READS),
		.flow_control = 1,
		.retry_count = TRS_RETRY_COUNT,
		.rnr_retry_count = TRS_RNR_RETRY_FOREVER,
		.qp_num = trs_conn_qp(conn)->qp_num,
	};
	int err;

	trs_get_rdma_ops(link)->fill_request(link, &request);
	err = rdma_connect(cm_id, &param);
	if (err)
		return trs_link_fail(link, err, "cannot connect: %pe", ERR_PTR(err));
	/* The CM completes the handshake by itself only if it manages the queue pair. */
	if (cm_id->qp)
		return wait_for_cm_event(conn, RDMA_CM_EVENT_ESTABLISHED, deadline);
	return wait_for_cm_event(conn, RDMA_CM_EVENT_CONNECT_RESPONSE, deadline) ?:
	       trs_conn_activate_qp(conn, NULL) ?: trs_conn_accept(conn, NULL);
}

/* On an error the link has failed. @timeout does not count the time that the adapter takes. */
static void connect_conn(struct trs_conn *conn, unsigned long timeout)
{
	const struct trs_rdma_connect *connect = to_rdma_link(conn->link)->connect;
	struct sockaddr_storage src = connect->src, dst = connect->dst;
	unsigned long deadline = jiffies + timeout;

	if (resolve_server(conn, &src, &dst, deadline))
		return;
	timeout = get_remaining_time(deadline);
	if (trs_conn_create_qp(conn) || run_handshake(conn, jiffies + timeout) ||
	    trs_get_rdma_ops(conn->link)->conn_start(conn))
		return;
	to_rdma_conn(conn)->polling = true;
}

static void connect_next_conn(struct trs_conn *conn)
{
	connect_conn(conn, TRS_NEXT_CONN_TIMEOUT);
}

static void connect_next_conns(struct trs_link *link, unsigned int first)
{
	unsigned int end = min(first + TRS_CONN_BATCH, link->nr_conns), i;

	for (i = first; i < end; i++) {
		if (!trs_rdma_conn_alloc(link, i))
			return;
	}
	trs_run_on_conns(link, first, end, connect_next_conn);
}

int trs_rdma_connect_link(struct trs_link *link, const struct trs_route *route, u16 port,
			  unsigned long timeout)
{
	struct trs_rdma_connect connect;
	unsigned int i;
	int err;

	err = trs_route_to_sockaddrs(route, port, &link->settings, &connect.src, &connect.dst);
	if (err)
		return trs_link_fail(link, err, "the address scope matches no network interface");
	to_rdma_link(link)->connect = &connect;
	if (trs_rdma_conn_alloc(link, 0))
		connect_conn(link->conns[0], timeout);
	for (i = 1; !trs_link_is_failing(link) && i < link->nr_conns; i += TRS_CONN_BATCH)
		connect_next_conns(link, i);
	to_rdma_link(link)->connect = NULL;
	if (trs_link_is_failing(link)) {
		wait_event(link->wait, trs_link_error(link));
		return trs_link_error(link);
	}
	trs_device_trim_vectors(link);
	trs_route_from_cm(&link->route, to_rdma_conn(link->conns[0])->cm_id, false);
	return 0;
}
