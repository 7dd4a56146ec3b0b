// SPDX-License-Identifier: GPL-2.0-or-later
/* The module trs_tcp: its tables of operations, and those that act on a whole link. */
#include <linux/module.h>
#include <linux/tcp.h>

#include "../registry.h"
#include "client.h"
#include "conn.h"
#include "connect.h"
#include "listen.h"
#include "server.h"
#include "socket.h"

/* More than one retransmission timeout of TCP, which is at least 200 ms. */
#define MIN_HEARTBEAT_TIMEOUT_MS	300
/* The staging pages and the socket. TCP accounts for the socket's buffers itself (tcp_mem). */
#define CONN_BYTES			SZ_256K

static void send_ping(struct trs_conn *conn)
{
	trs_tcp_queue_control_pdu(to_tcp_conn(conn), TRS_SEND_PING, 0);
}

static void send_padded_ping(struct trs_conn *conn)
{
	trs_tcp_queue_control_pdu(to_tcp_conn(conn), TRS_SEND_PING, TRS_MAX_PADDING);
}

/* Responses are processed as they arrive, so a poller only finds their requests complete. */
static int poll_queue(struct trs_conn *conn)
{
	return 0;
}

/* On a slow link, a long write makes progress while a ping waits behind it. */
static void update_activity(struct trs_link *link)
{
	unsigned int i;

	for (i = 0; i < link->nr_conns; i++) {
		struct trs_tcp_conn *tcp = to_tcp_conn(link->conns[i]);
		u32 sequence = READ_ONCE(tcp_sk(tcp->socket->sk)->snd_una);

		if (sequence != tcp->acked_sequence)
			trs_conn_record_activity(tcp->conn);
		tcp->acked_sequence = sequence;
	}
}

/* A fetched write holds a buffer of its export, which other clients may need. */
static bool has_fetch_stalled(struct trs_tcp_conn *tcp)
{
	lockdep_assert_held(&tcp->lock);
	if (list_empty(&tcp->fetching))
		return false;
	return ++tcp->fetch_stall_ticks > TRS_TCP_STALL_SECONDS;
}

static void run_periodic_work(struct trs_link *link)
{
	unsigned long flags;
	unsigned int i;

	for (i = 0; i < link->nr_conns; i++) {
		struct trs_tcp_conn *tcp = to_tcp_conn(link->conns[i]);
		bool has_stalled;

		spin_lock_irqsave(&tcp->lock, flags);
		has_stalled = !trs_tcp_has_stopped(tcp) && has_fetch_stalled(tcp);
		tcp->inline_rejected = false;
		spin_unlock_irqrestore(&tcp->lock, flags);
		if (has_stalled)
			trs_link_fail(link, -ETIMEDOUT, "queue %u got no DATA for a FETCH in %u s",
				      i, TRS_TCP_STALL_SECONDS);
	}
}

static void close_link(struct trs_link *link)
{
	unsigned int i;

	for (i = 0; i < link->nr_conns; i++) {
		if (link->conns[i])
			trs_tcp_conn_close(to_tcp_conn(link->conns[i]));
	}
}

static const struct trs_link_ops native_ops = {
	.conn_bytes = CONN_BYTES,
	.send_requests = trs_tcp_send_requests,
	.poll_queue = poll_queue,
	.send_heartbeat = send_ping,
	.send_padded_heartbeat = send_padded_ping,
	.update_activity = update_activity,
	.run_periodic_work = run_periodic_work,
	.fetch_write_data = trs_tcp_fetch_write_data,
	.send_response = trs_tcp_send_response,
	.send_async_event = trs_tcp_send_async_event,
};

static const struct trs_transport_ops tcp_transport = {
	.type = TRS_TRANSPORT_TCP,
	.owner = THIS_MODULE,
	.min_heartbeat_timeout_ms = MIN_HEARTBEAT_TIMEOUT_MS,
	.has_local_acks = true,
	.native_ops = &native_ops,
	.start_listener = trs_tcp_start_listener,
	.stop_listener = trs_tcp_stop_listener,
	.connect_link = trs_tcp_connect_link,
	.close_link = close_link,
};

static int __init trs_tcp_init(void)
{
	trs_register_transport(&tcp_transport);
	return 0;
}
module_init(trs_tcp_init);

static void __exit trs_tcp_exit(void)
{
	trs_unregister_transport(&tcp_transport);
}
module_exit(trs_tcp_exit);

MODULE_ALIAS("trs-transport-tcp");
MODULE_DESCRIPTION("trs: TCP transport");
MODULE_LICENSE("GPL");
MODULE_VERSION(TRS_VERSION);
