// SPDX-License-Identifier: GPL-2.0-or-later
/* The native protocol's handshake, and the lifecycle of its queue pairs. */
#include <linux/slab.h>

#include "../../connect.h"
#include "buffers.h"
#include "bulk.h"
#include "client.h"
#include "mr_pool.h"
#include "ops.h"
#include "receive.h"
#include "response.h"
#include "send.h"
#include "server.h"

#define MAX_CONNS	64
#define MAX_STALL_TICKS	15	/* runs of run_periodic_work(), about 1 s each */
#define PADDED_PING_SIZE	(3 * TRS_WIRE_PAGE)	/* more than a jumbo frame */

/*
 * The initial window, a server's extra buffer, the bounce buffer, and one for the adapter's queues.
 */
#define CONN_BUFFERS	(TRS_INITIAL_CREDITS + 3)
#define CONN_BYTES	(CONN_BUFFERS * TRS_MESSAGE_SIZE + TRS_SEND_SLOTS * TRS_WIRE_PAGE)

static u32 clamp_inline_limit(const struct trs_link *link, u32 bytes)
{
	return round_down(min(bytes, link->message_size - TRS_WIRE_PAGE), TRS_WIRE_PAGE);
}

/* The first queue pair fixes a link's limits; the others must repeat them. */
static void init_link_limits(struct trs_link *link)
{
	struct trs_adapter_config config;

	if (link->message_size)
		return;
	config = trs_get_adapter_config(trs_link_device(link));
	link->message_size = min(trs_get_message_size(), config.message_size);
	link->inline_read = clamp_inline_limit(link, READ_ONCE(trs_inline_read_max));
	link->inline_write = clamp_inline_limit(link, READ_ONCE(trs_inline_write_max));
	link->max_io = link->is_server ? config.server_max_io : config.client_max_io;
	link->features = TRS_SUPPORTED_FEATURES;
}

static struct trs_link_params build_link_params(struct trs_link *link)
{
	init_link_limits(link);
	return (struct trs_link_params) {
		.version = TRS_NATIVE_VERSION,
		.message_pages = link->message_size / TRS_WIRE_PAGE,
		.inline_read_pages = link->inline_read / TRS_WIRE_PAGE,
		.inline_write_pages = link->inline_write / TRS_WIRE_PAGE,
		.signature = cpu_to_le32(TRS_SIGNATURE),
	};
}

static int negotiate_link_params(struct trs_link *link, const struct trs_link_params *params,
				 __le16 features)
{
	u32 message_size, inline_read, inline_write;
	bool is_first = !link->params_negotiated;
	const char *error_message;

	init_link_limits(link);
	error_message = trs_negotiate_features(&link->features, le16_to_cpu(features),
					       link->is_server, is_first);
	if (error_message)
		return trs_link_fail(link, -EPROTO, "%s: remote features %#x, local features %#x",
				     error_message, le16_to_cpu(features), link->features);
	message_size = min_t(u32, link->message_size, params->message_pages * TRS_WIRE_PAGE);
	inline_read = min_t(u32, link->inline_read, params->inline_read_pages * TRS_WIRE_PAGE);
	inline_write = min_t(u32, link->inline_write, params->inline_write_pages * TRS_WIRE_PAGE);
	if (!is_first && (message_size != link->message_size || inline_read != link->inline_read ||
			  inline_write != link->inline_write))
		return trs_link_fail(link, -EPROTO,
				     "the message size or inline limits differ between queue pairs");
	link->message_size = message_size;
	link->inline_read = inline_read;
	link->inline_write = inline_write;
	link->params_negotiated = true;
	return 0;
}

static void fill_request(struct trs_link *link, struct trs_connect_request *request)
{
	request->params = build_link_params(link);
	request->features = cpu_to_le16(link->features);
}

static int handle_connect_request(struct trs_link *link, const struct trs_connect_request *request)
{
	if (link->nr_conns > MAX_CONNS)
		return trs_link_fail(link, -EUSERS, "%u queue pairs exceed the maximum of %u",
				     link->nr_conns, MAX_CONNS);
	return negotiate_link_params(link, &request->params, request->features);
}

static void fill_accept(struct trs_link *link, struct trs_connect_reply *reply)
{
	reply->params = build_link_params(link);
	reply->nr_optional_conns = link->nr_optional;
	reply->features = cpu_to_le16(link->features);
	reply->max_io = cpu_to_le32(link->max_io);
}

static int handle_accept(struct trs_link *link, const struct trs_connect_reply *reply)
{
	if (!trs_has_native_signature(&reply->params))
		return trs_link_fail(link, -EPROTONOSUPPORT, "the server supports only RTRS");
	return trs_link_handle_native_accept(link, reply) ?:
	       negotiate_link_params(link, &reply->params, reply->features);
}

static void size_queues(struct trs_conn *conn, struct ib_qp_cap *cap)
{
	cap->max_send_wr = trs_conn_config(conn)->send_queue_size;
	cap->max_send_sge = trs_conn_config(conn)->send_sge;
	cap->max_recv_wr = TRS_MAX_WINDOW;
	cap->max_recv_sge = 1;
	/* This driver accounts for the send queue itself, so this only sizes rdma_rw's MR pool. */
	if (conn->link->is_server)
		cap->max_rdma_ctxs = TRS_MAX_TRANSFERS;
}

static int conn_start(struct trs_conn *conn)
{
	struct trs_native *native = kzalloc(sizeof(*native), GFP_KERNEL);
	struct trs_link *link = conn->link;
	int err = 0;

	if (!native)
		return trs_link_fail(link, -ENOMEM, "out of memory");
	spin_lock_init(&native->lock);
	native->conn = conn;
	native->link = link;
	native->role_ops = link->is_server ? &trs_server_role_ops : &trs_client_role_ops;
	/* iWARP completes a send when the local stack has accepted it. */
	native->acks_are_remote = !rdma_protocol_iwarp(trs_conn_device(conn), link->hca_port);
	native->batch.send.sg_list = native->batch.sges;
	native->batch.send.send_flags = IB_SEND_SIGNALED;
	INIT_WORK(&native->work, native->role_ops->work);
	INIT_LIST_HEAD(&native->queue);
	INIT_LIST_HEAD(&native->owned);
	INIT_LIST_HEAD(&native->free_buffers);
	conn->state = native;

	if (link->is_server)
		trs_native_start_server(native);
	else
		err = trs_native_start_client(native);
	err = err ?: trs_sends_start(native) ?: trs_receives_start(native);
	return err ? trs_link_fail(link, err, "cannot set up buffers: %pe", ERR_PTR(err)) : 0;
}

static void conn_stop(struct trs_conn *conn)
{
	struct trs_native *native = conn->state;

	spin_lock_bh(&native->lock);
	trs_native_set_state(native, TRS_QUEUE_STOPPED);
	spin_unlock_bh(&native->lock);
	cancel_work_sync(&native->work);
}

static void conn_put_mrs(struct trs_conn *conn)
{
	if (conn->link->is_server)
		trs_bulk_put_mrs(conn->state);
}

static void conn_drained(struct trs_conn *conn)
{
	struct trs_native *native = conn->state;

	native->role_ops->drained(native);
	trs_receives_drained(native);
}

static void conn_free(struct trs_conn *conn)
{
	kfree(conn->state);
}

static void send_ping(struct trs_native *native, unsigned int padding_len)
{
	spin_lock_bh(&native->lock);
	native->pending_flags |= TRS_HEADER_PING;
	native->padding_len = max(native->padding_len, padding_len);
	trs_flush_send_queue(native);
	spin_unlock_bh(&native->lock);
}

static void ping_conn(struct trs_conn *conn)
{
	send_ping(conn->state, 0);
}

static void send_padded_ping(struct trs_conn *conn)
{
	u32 size = min_t(u32, PADDED_PING_SIZE, conn->link->message_size);

	send_ping(conn->state, size - sizeof(struct trs_header));
}

/* A server's heartbeats use only the first queue pair, and the remote end may withhold credits. */
static bool has_send_stalled(struct trs_native *native)
{
	if (native->sq_avail == trs_conn_cap(native->conn)->max_send_wr &&
	    (list_empty(&native->queue) || trs_credits_allow_descriptors(&native->credits)))
		return false;
	return ++native->stall_ticks > MAX_STALL_TICKS;
}

static void run_periodic_work(struct trs_link *link)
{
	unsigned int i;

	for (i = 0; i < link->nr_conns; i++) {
		struct trs_native *native = link->conns[i]->state;

		spin_lock_bh(&native->lock);
		if (has_send_stalled(native))
			trs_link_fail(link, -ETIMEDOUT,
				      "queue pair %u cannot send: no completion for %u s",
				      i, MAX_STALL_TICKS);
		trs_shrink_receive_window(native);
		if (!link->is_server)
			WRITE_ONCE(native->inline_rejected, false);
		if (native->pending_flags)
			trs_flush_send_queue(native);
		spin_unlock_bh(&native->lock);
	}
}

const struct trs_rdma_link_ops trs_native_ops = {
	.link_ops = {
		.conn_bytes = CONN_BYTES,
		.send_requests = trs_client_send,
		.poll_queue = trs_conn_poll,
		.send_heartbeat = ping_conn,
		.send_padded_heartbeat = send_padded_ping,
		.run_periodic_work = run_periodic_work,
		.fetch_write_data = trs_bulk_fetch,
		.send_response = trs_server_reply,
		.send_async_event = trs_server_notify,
	},
	.fill_request = fill_request,
	.handle_connect_request = handle_connect_request,
	.fill_accept = fill_accept,
	.handle_accept = handle_accept,
	.size_queues = size_queues,
	.conn_start = conn_start,
	.handle_new_mr = trs_resume_mr_waiters,
	.conn_stop = conn_stop,
	.conn_put_mrs = conn_put_mrs,
	.conn_drained = conn_drained,
	.conn_free = conn_free,
};
