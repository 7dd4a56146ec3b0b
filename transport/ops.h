/* SPDX-License-Identifier: GPL-2.0-or-later */
/* The operations that a transport implements. */
#ifndef TRS_OPS_H
#define TRS_OPS_H

#include "address.h"
#include "op.h"
#include "protocol.h"

struct module;
struct trs_link;
struct trs_listen_addresses;

/**
 * struct trs_link_ops - one protocol on one transport
 * @conn_bytes: the memory of an idle connection, which a path reserves
 * @send_requests: client. Takes all ops of the list, each of which returns through done(). Returns
 *	false, with the list untouched, if the connection has stopped
 * @poll_queue: client. Processes completions of a polled connection, and returns their number
 * @send_heartbeat: sends a ping, whose pong ends in trs_conn_handle_pong()
 * @send_padded_heartbeat: client, optional. The same, with full-size packets in both directions
 * @update_activity: client, optional. For a link that has not been closed, records the remote end's
 *	acknowledgments as activity. A link that has this needs no longer timeout for large I/O
 * @run_periodic_work: called about once a second
 * @fetch_write_data: server. See trs_op_fetch()
 * @send_response: server. See trs_op_reply()
 * @send_async_event: server, only with %TRS_CAP_ASYNC_EVENTS. Reports a change of a handle
 *
 * Context: None may sleep. Only @send_response and @update_activity may be called with interrupts
 * disabled, and only @send_response in a hard interrupt.
 */
struct trs_link_ops {
	size_t conn_bytes;

	bool (*send_requests)(struct trs_conn *conn, struct list_head *ops);
	int (*poll_queue)(struct trs_conn *conn);
	void (*send_heartbeat)(struct trs_conn *conn);
	void (*send_padded_heartbeat)(struct trs_conn *conn);
	void (*update_activity)(struct trs_link *link);
	void (*run_periodic_work)(struct trs_link *link);

	bool (*fetch_write_data)(struct trs_op *op);
	void (*send_response)(struct trs_op *op);
	void (*send_async_event)(struct trs_link *link, u32 handle);
};

/**
 * struct trs_transport_ops - a kind of network
 * @type: its index in the registry, and the value of &trs_route.transport
 * @owner: its module
 * @min_heartbeat_timeout_ms: below this, a heartbeat timeout would expire on a healthy link
 * @has_local_acks: acked() means only that this host's network stack has taken a message
 * @native_ops: the link operations for the native protocol
 * @fallback_protocol: optional. The protocol for a remote end that lacks the native one
 * @fallback_ops: the link operations for @fallback_protocol
 * @resolve_source: optional. Sets the source of a route for which IP routing cannot. Returns
 *	whether it did
 * @start_listener: listens on a port of the given addresses, and passes each connect request to
 *	trs_listener_join_link()
 * @stop_listener: waits for requests in progress, and leaves the links open. May be repeated
 * @connect_link: client. Connects all connections of a link and sets its resolved route. The first
 *	must connect within @timeout jiffies. On an error the link has failed
 * @close_link: ends all access to the ops' pages, without waiting for the remote end. A client's
 *	ops then return as %TRS_LOST or %TRS_UNSENT. The link may be partly connected
 * @destroy_link: optional. Follows @close_link, with the slow steps that no failover waits for
 * @free_link: optional. Frees the transport's state of a closed link
 * @trim_buffers: optional. Frees the cached buffers that the memory budget no longer reserves
 *
 * Context: @free_link runs in an RCU callback and @trim_buffers in any context. The others may
 * sleep.
 */
struct trs_transport_ops {
	enum trs_transport_type type;
	struct module *owner;
	unsigned int min_heartbeat_timeout_ms;
	bool has_local_acks;
	const struct trs_link_ops *native_ops;
	const struct trs_protocol *fallback_protocol;
	const struct trs_link_ops *fallback_ops;

	bool (*resolve_source)(struct trs_route *route);
	int (*start_listener)(u16 port, const struct trs_listen_addresses *addresses);
	void (*stop_listener)(void);
	int (*connect_link)(struct trs_link *link, const struct trs_route *route, u16 port,
			    unsigned long timeout);
	void (*close_link)(struct trs_link *link);
	void (*destroy_link)(struct trs_link *link);
	void (*free_link)(struct trs_link *link);
	void (*trim_buffers)(void);
};

/* Returns NULL if @transport does not carry @protocol. */
static inline const struct trs_link_ops *trs_get_link_ops(const struct trs_transport_ops *transport,
							  const struct trs_protocol *protocol)
{
	if (protocol == &trs_native_protocol)
		return transport->native_ops;
	return protocol == transport->fallback_protocol ? transport->fallback_ops : NULL;
}

#endif
