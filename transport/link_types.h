/* SPDX-License-Identifier: GPL-2.0-or-later */
/*
 * A link: one connected period of a path, with a connection for each queue. Its owner embeds it.
 *
 * Every error, on any layer, goes to trs_link_fail(), which only notifies the owner. The owner then
 * calls trs_link_close() from a worker, which drains the connections and completes a client's ops,
 * and then trs_link_destroy(). The memory is freed an RCU grace period after the last reference,
 * because a server's ops may stay in a stalled disk long after the close.
 */
#ifndef TRS_LINK_TYPES_H
#define TRS_LINK_TYPES_H

#include <linux/kref.h>
#include <linux/wait.h>
#include <linux/workqueue.h>

#include "counters.h"
#include "error.h"
#include "ops.h"

/**
 * struct trs_link_events - what a link reports to its owner
 * @failed: the link has its error, and must be closed
 * @released: the last reference is gone, and the owner frees the link
 * @pong: optional. The remote end has responded to a ping
 * @acked: client. A message was acknowledged. @idle: the connection has nothing queued and nothing
 *	unacknowledged
 * @done: client. Each op has its status, and the adapter no longer accesses its pages
 * @async_event: client. The state of a handle has changed
 * @alloc_op: server. Returns a zeroed op inside a &struct trs_server_op, or NULL
 * @free_op: server. Also frees op->admin_cmd, with kfree()
 * @request: server. Ends in trs_op_reply(). A write with no sg needs trs_op_fetch() first
 * @fetched: server. See trs_op_fetch()
 *
 * Context: None may sleep.
 */
struct trs_link_events {
	void (*failed)(struct trs_link *link);
	void (*released)(struct trs_link *link);
	void (*pong)(struct trs_link *link);

	void (*acked)(struct trs_link *link, unsigned int queue, bool idle);
	void (*done)(struct trs_link *link, unsigned int queue, struct list_head *ops);
	void (*async_event)(struct trs_link *link, u32 handle);

	struct trs_op *(*alloc_op)(struct trs_link *link);
	void (*free_op)(struct trs_op *op);
	void (*request)(struct trs_link *link, struct trs_op *op);
	void (*fetched)(struct trs_op *op);
};

struct trs_link_name {
	uuid_t session;
	uuid_t path;
	u16 generation;
};

struct trs_key;

/* What a client's session asks of a link. It is set before trs_link_connect(). */
struct trs_link_settings {
	int tos;			/* for both directions, or TRS_DEFAULT_TOS */
	u16 pkey;			/* InfiniBand */
	bool digest;			/* TCP without TLS */
	const struct trs_key *tls_key;	/* TCP; NULL for no TLS. Valid until the link is closed */
};

#define TRS_LINK_DATA_WORDS	8

struct trs_link {
	const struct trs_protocol *protocol;
	const struct trs_transport_ops *transport;	/* NULL until it connects */
	const struct trs_link_ops *ops;
	const struct trs_link_events *events;
	struct trs_counters __percpu *counters;
	struct trs_conn **conns;
	unsigned int nr_conns;
	unsigned int nr_polled;		/* the last nr_polled of conns */
	unsigned int nr_optional;	/* see trs_link_limit_optional_conns() */
	unsigned int nr_charged;	/* the optional ones that the budget has admitted */
	bool is_server;
	bool joined;			/* server: the owner has admitted it */
	bool must_join;			/* client: the server must know the session already */
	bool retains_pages;		/* see trs_link_retains_pages() */
	u16 port;			/* client: the server's */
	struct trs_link_settings settings;
	void *state;			/* of the link operations */
	void *session_state;		/* from session_alloc() */
	int reject_error;		/* the errno in the server's reject */
	int error;			/* negative errno once failed, otherwise zero */

	/* Negotiated in the handshake. */
	bool params_negotiated;
	u16 features;			/* see TRS_SUPPORTED_FEATURES */
	u32 max_io;
	u32 message_size;
	u32 inline_read;
	u32 inline_write;

	struct trs_link_name name;
	struct trs_route route;		/* as resolved */
	struct trs_origin origin;	/* server */
	char hca_name[TRS_DEVICE_NAME_SIZE];
	u32 hca_port;
	struct trs_error last_error;

	u64 transport_data[TRS_LINK_DATA_WORDS];
	struct list_head listener_node;
	atomic_t nr_deferred_accepts;	/* server: see trs_listener_defer_accept() */
	unsigned long last_accept;	/* server: jiffies */
	struct workqueue_struct *close_wq;	/* optional: its adapter's own */
	struct work_struct close_work, *closed_work;	/* see trs_link_close_async() */
	wait_queue_head_t wait;
	atomic_t failing;
	struct kref ref;
	struct rcu_head rcu;

	unsigned long last_activity ____cacheline_aligned;	/* jiffies; receive or remote ack */
	atomic64_t ping_rtt;		/* ns; the owner reads and clears it */
};

/* The connection of one queue: a queue pair on RDMA. */
struct trs_conn {
	struct trs_link *link;
	unsigned int index;
	bool mtu_test_pending;
	void *state;			/* of the link operations */
	unsigned long last_activity;	/* as in trs_link, for this connection */
	atomic64_t ping_sent;		/* ns; zero if no ping is outstanding */
	bool is_ping_repeated;		/* the outstanding one, or the last */
	u64 surplus_pong_deadline;	/* ns; until then a pong may answer a repeated ping */
	u64 transport_data[];
};

static inline int trs_link_error(const struct trs_link *link)
{
	/* Pairs with trs_link_fail(), which fills link->last_error first. */
	return smp_load_acquire(&link->error);
}

/* True after any trs_link_fail(), even if a concurrent one has not yet set the error. */
static inline bool trs_link_is_failing(const struct trs_link *link)
{
	return atomic_read(&link->failing);
}

/* Those that its path reserves memory for. */
static inline unsigned int trs_link_count_required_conns(const struct trs_link *link)
{
	return link->nr_conns - link->nr_optional;
}

static inline unsigned int trs_link_count_unpolled_conns(const struct trs_link *link)
{
	return link->nr_conns - link->nr_polled;
}

static inline bool trs_conn_is_polled(const struct trs_conn *conn)
{
	return conn->index >= trs_link_count_unpolled_conns(conn->link);
}

#endif
