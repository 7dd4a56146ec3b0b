// SPDX-License-Identifier: GPL-2.0-or-later
/*
 * The RDMA CM listeners, and the accept of a queue pair.
 *
 * The CM's handler only adds a connection to its link. The verbs run on the device's work queue.
 */
#include <rdma/ib_cm.h>

#include "../listen.h"
#include "../listen_addresses.h"
#include "../sockaddr.h"
#include "cm_address.h"
#include "conn.h"
#include "device.h"
#include "listen.h"
#include "work.h"

#define BACKLOG		128
#define LOOPBACK_READ_SGES	2U

static const int families[] = { AF_INET, AF_INET6, AF_IB };
static struct rdma_cm_id *listeners[ARRAY_SIZE(families)];
/* The listeners use the wildcard, since one that is bound to an address ends with its device. */
static struct trs_listen_addresses listen_addresses;

struct connect_event {
	struct rdma_cm_id *cm_id;
	const struct rdma_conn_param *param;
	bool has_owner;		/* a link owns cm_id, and destroys it when it closes */
};

static void reject_request(struct rdma_cm_id *cm_id, int err)
{
	struct trs_connect_reply reply = trs_make_connect_reply(err);

	rdma_reject(cm_id, &reply, sizeof(reply), IB_CM_REJ_CONSUMER_DEFINED);
}

/*
 * Soft-RoCE responds to an RDMA read with one burst of atomic allocations, and does not recover if
 * one fails. Within a host no network drains the burst, and there is no latency to hide, so limit
 * the depth and the size of reads there.
 */
static void limit_loopback_reads(struct trs_conn *conn, struct rdma_conn_param *param)
{
	struct trs_rdma_conn *rdma_conn = to_rdma_conn(conn);
	const struct trs_route *route = &conn->link->route;

	if (trs_conn_device(conn)->ops.driver_id != RDMA_DRIVER_RXE ||
	    memcmp(route->src.bytes, route->dst.bytes, sizeof(route->src.bytes)))
		return;
	param->initiator_depth = min_t(u8, param->initiator_depth, 1);
	rdma_conn->qp->max_read_sge = min(rdma_conn->qp->max_read_sge, LOOPBACK_READ_SGES);
}

static void accept_conn(struct trs_conn *conn)
{
	struct trs_rdma_conn *rdma_conn = to_rdma_conn(conn);
	struct trs_connect_reply reply = trs_make_connect_reply(0);
	struct trs_link *link = conn->link;
	struct rdma_conn_param param = {
		.private_data = &reply,
		.private_data_len = sizeof(reply),
		.initiator_depth = min_t(u32, rdma_conn->initiator_depth,
					 trs_conn_device(conn)->attrs.max_qp_init_rd_atom),
		.flow_control = 1,
		.rnr_retry_count = TRS_RNR_RETRY_FOREVER,
	};
	int err;

	err = trs_link_error(link) ?: trs_conn_create_qp(conn) ?:
	      trs_get_rdma_ops(link)->conn_start(conn);
	if (!err) {
		param.qp_num = rdma_conn->qp->qp_num;
		limit_loopback_reads(conn, &param);
		trs_get_rdma_ops(link)->fill_accept(link, &reply);
		err = trs_conn_activate_qp(conn, &param);
	}
	trs_listener_end_accept(link);
	err = err ?: trs_conn_accept(conn, &param);
	if (err)
		reject_request(rdma_conn->cm_id, err);
}

/* A client retries every second, so without this an adapter that hangs would fill the budget. */
static int check_earlier_attempt(struct trs_conn *conn)
{
	if (conn->index || !trs_device_is_accepting_path(conn->link))
		return 0;
	return trs_link_fail(conn->link, -EBUSY, "%s is still accepting an earlier attempt",
			     conn->link->hca_name);
}

static int add_conn(struct trs_link *link, unsigned int index, void *context)
{
	struct trs_conn *conn = trs_rdma_conn_alloc(link, index);
	struct connect_event *event = context;
	int err;

	if (!conn)
		return -ENOMEM;
	to_rdma_conn(conn)->cm_id = event->cm_id;
	to_rdma_conn(conn)->initiator_depth = event->param->initiator_depth;
	event->cm_id->context = conn;
	event->has_owner = true;
	rdma_set_ack_timeout(event->cm_id, TRS_ACK_TIMEOUT);
	err = trs_link_error(link) ?: trs_device_attach(link, event->cm_id) ?:
	      check_earlier_attempt(conn) ?:
	      trs_get_rdma_ops(link)->handle_connect_request(link, event->param->private_data);
	if (err) {
		/* Now, since the link may be closed as soon as this returns. */
		reject_request(event->cm_id, err);
		return err;
	}
	trs_listener_defer_accept(link);
	trs_conn_queue_work(conn, accept_conn);
	return 0;
}

/* Returning an error makes the CM destroy @cm_id. */
static int handle_connect_request(struct rdma_cm_id *cm_id, const struct rdma_conn_param *param)
{
	const char *error_message = trs_check_connect_request(param->private_data,
							      param->private_data_len);
	struct connect_event event = { .cm_id = cm_id, .param = param };
	char text[TRS_ADDR_TEXT_SIZE];
	struct trs_origin origin;
	struct trs_route route;
	int err = -ECONNRESET;

	trs_route_from_cm(&route, cm_id, true);
	if (!trs_listen_addresses_accept(&listen_addresses, &route)) {
		error_message = "the server does not listen on its destination";
		err = -ECONNREFUSED;
	} else if (!error_message && !trs_origin_from_cm(&origin, cm_id, &route.src)) {
		error_message = "the source address does not match the sender's GID";
	}
	if (error_message)
		pr_warn_ratelimited("refused %s: %s\n", trs_format_addr(&route.src, text),
				    error_message);
	else
		err = trs_listener_join_link(&route, &origin, param->private_data, add_conn,
					     &event);
	if (event.has_owner)
		return 0;
	reject_request(cm_id, err);
	return err;
}

static int handle_cm_event(struct rdma_cm_id *cm_id, struct rdma_cm_event *event)
{
	if (event->event == RDMA_CM_EVENT_CONNECT_REQUEST)
		return handle_connect_request(cm_id, &event->param.conn);
	/* A wildcard listener follows devices and addresses by itself. */
	if (cm_id->context)
		trs_conn_event(cm_id->context, event);
	return 0;
}

static int listen_on_family(int family, u16 port, struct rdma_cm_id **result)
{
	struct sockaddr_storage any;
	struct rdma_cm_id *cm_id;
	int err;

	cm_id = rdma_create_id(&init_net, handle_cm_event, NULL,
			       family == AF_IB ? RDMA_PS_IB : RDMA_PS_TCP, IB_QPT_RC);
	if (IS_ERR(cm_id))
		return PTR_ERR(cm_id);
	*result = cm_id;
	trs_make_wildcard_sockaddr(family, port, &any);
	err = rdma_set_afonly(cm_id, 1) ?: rdma_bind_addr(cm_id, (struct sockaddr *)&any) ?:
	      rdma_listen(cm_id, BACKLOG);
	/* iWARP has no IPv6 when the host has none, and no GIDs at all. */
	return err == -EAFNOSUPPORT && family != AF_INET ? 0 : err;
}

int trs_rdma_start_listener(u16 port, const struct trs_listen_addresses *addresses)
{
	unsigned int i;
	int err = 0;

	listen_addresses = *addresses;
	for (i = 0; !err && i < ARRAY_SIZE(families); i++)
		err = listen_on_family(families[i], port, &listeners[i]);
	if (err)
		trs_rdma_stop_listener();
	return err;
}

void trs_rdma_stop_listener(void)
{
	unsigned int i;

	for (i = 0; i < ARRAY_SIZE(listeners); i++) {
		if (listeners[i])
			rdma_destroy_id(listeners[i]);
		listeners[i] = NULL;
	}
}
