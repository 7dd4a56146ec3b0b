// SPDX-License-Identifier: GPL-2.0-or-later
/* Heartbeats of a link's connections, and the test of a new link with full-size packets. */
#include "link.h"

/* Shorter than the adapter's own retries, so that the error names the cause. */
#define MTU_TEST_TIMEOUT	(3 * HZ)

/* Returns false if a ping is outstanding. */
static bool start_ping(struct trs_conn *conn)
{
	if (atomic64_cmpxchg(&conn->ping_sent, 0, ktime_get_ns()))
		return false;
	WRITE_ONCE(conn->is_ping_repeated, false);
	conn->link->ops->send_heartbeat(conn);
	return true;
}

/**
 * trs_link_ping_queue() - send a heartbeat on one connection
 * @link: a link whose connections are all established
 * @queue: the index of the connection
 *
 * A connection is reliable, so this does nothing while a ping is outstanding.
 *
 * Context: Interrupts enabled.
 */
void trs_link_ping_queue(struct trs_link *link, unsigned int queue)
{
	start_ping(link->conns[queue]);
}
EXPORT_SYMBOL_GPL(trs_link_ping_queue);

/**
 * trs_link_ping_or_repeat() - send a heartbeat on the first connection, even if one is outstanding
 * @link: a link whose connections are all established
 *
 * A lost ping or pong is resent only after the sender's timeout, unless the receiver sees a later
 * packet. A ping is repeated only once, since an adapter acknowledges it even if its host has hung.
 *
 * Context: Interrupts enabled, and not concurrently for one link.
 */
void trs_link_ping_or_repeat(struct trs_link *link)
{
	struct trs_conn *conn = link->conns[0];

	if (start_ping(conn) || READ_ONCE(conn->is_ping_repeated))
		return;
	WRITE_ONCE(conn->is_ping_repeated, true);
	link->ops->send_heartbeat(conn);
}
EXPORT_SYMBOL_GPL(trs_link_ping_or_repeat);

static void record_round_trip(struct trs_conn *conn, u64 sent)
{
	u64 now = ktime_get_ns();

	/* The second pong of a repeated ping would make the next ping seem faster. */
	if (now < conn->surplus_pong_deadline)
		return;
	atomic64_set(&conn->link->ping_rtt, now - sent);
	if (READ_ONCE(conn->is_ping_repeated))
		conn->surplus_pong_deadline = now + (now - sent);
}

/**
 * trs_conn_handle_pong() - end the outstanding ping of a connection
 * @conn: the connection that received the pong
 *
 * Context: Any.
 */
void trs_conn_handle_pong(struct trs_conn *conn)
{
	u64 sent = atomic64_xchg(&conn->ping_sent, 0);

	/* The first connection is never polled, so only its times measure the network. */
	if (sent && !conn->index)
		record_round_trip(conn, sent);
	if (READ_ONCE(conn->mtu_test_pending)) {
		WRITE_ONCE(conn->mtu_test_pending, false);
		wake_up_all(&conn->link->wait);
	}
	if (conn->link->events->pong)
		conn->link->events->pong(conn->link);
}
EXPORT_SYMBOL_GPL(trs_conn_handle_pong);

static int wait_for_mtu_test(struct trs_conn *conn)
{
	unsigned long deadline = jiffies + MTU_TEST_TIMEOUT;
	struct trs_link *link = conn->link;
	bool is_polled = trs_conn_is_polled(conn);

	while (!wait_event_timeout(link->wait,
				   !READ_ONCE(conn->mtu_test_pending) || trs_link_error(link),
				   is_polled ? 1 : MTU_TEST_TIMEOUT)) {
		if (is_polled && trs_link_poll(link, conn->index))
			continue;
		if (time_after_eq(jiffies, deadline))
			return trs_link_fail(link, -ETIMEDOUT,
					     "queue pair %u loses full-size packets: check the MTU of every hop",
					     conn->index);
	}
	return trs_link_error(link);
}

/**
 * trs_link_test_mtu() - wait until every connection has carried full-size packets
 * @link: a client's link
 *
 * The handshake uses only small packets, and the login only the first connection.
 *
 * Context: May sleep.
 * Return: 0, or the error with which @link has failed.
 */
int trs_link_test_mtu(struct trs_link *link)
{
	unsigned int i;
	int err = 0;

	if (!link->ops->send_padded_heartbeat)
		return 0;
	for (i = 0; i < link->nr_conns; i++) {
		WRITE_ONCE(link->conns[i]->mtu_test_pending, true);
		link->ops->send_padded_heartbeat(link->conns[i]);
	}
	for (i = 0; !err && i < link->nr_conns; i++)
		err = wait_for_mtu_test(link->conns[i]);
	return err;
}
EXPORT_SYMBOL_GPL(trs_link_test_mtu);
