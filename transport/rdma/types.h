/* SPDX-License-Identifier: GPL-2.0-or-later */
/* The RDMA transport's parts of a link and of a connection. */
#ifndef TRS_RDMA_TYPES_H
#define TRS_RDMA_TYPES_H

#include <rdma/rdma_cm.h>

#include "../handshake.h"
#include "../link.h"
#include "device_limits.h"
#include "op.h"
#include "vectors.h"

/*
 * The adapter's own retries end after 7 x 0.54 s. They are a fallback: heartbeats detect a failure
 * sooner. Soft-RoCE would treat a retry count of 7 as unlimited.
 */
#define TRS_ACK_TIMEOUT		17
#define TRS_RETRY_COUNT		6
#define TRS_RNR_RETRY_FOREVER	7
#define TRS_MAX_RDMA_READS	16

/**
 * struct trs_rdma_link_ops - one protocol on RDMA
 * @link_ops: what the upper layers call
 * @fill_request: client. Completes the connect request of each queue pair
 * @handle_connect_request: server. Checks that request, and returns an errno
 * @fill_accept: server. Completes the accept
 * @handle_accept: client. Checks the accept, and returns an errno
 * @size_queues: sets the capacity of a queue pair before it is created
 * @conn_start: sets conn->state and posts the first receives. Returns an errno
 * @handle_new_mr: client. The pool of MRs has grown
 * @conn_stop: ends all posting
 * @conn_put_mrs: optional. Returns the MRs that belong to the queue pair itself, before that is
 *	destroyed. No completion follows, but the adapter may still be running, so it unmaps nothing
 * @conn_drained: releases the ops and mappings. The queue pair may have been destroyed
 * @conn_free: frees conn->state
 * @link_drained: follows the last @conn_drained, if link->state is set
 * @link_free: follows the last @conn_free, if link->state is set
 *
 * An operation that returns an errno has failed the link. A link's queue pairs start concurrently,
 * on a client after the first. Only @conn_start and a server's @link_drained call control verbs.
 *
 * Context: @conn_free and @link_free run in an RCU callback. The others may sleep.
 */
struct trs_rdma_link_ops {
	struct trs_link_ops link_ops;

	void (*fill_request)(struct trs_link *link, struct trs_connect_request *request);
	int (*handle_connect_request)(struct trs_link *link,
				      const struct trs_connect_request *request);
	void (*fill_accept)(struct trs_link *link, struct trs_connect_reply *reply);
	int (*handle_accept)(struct trs_link *link, const struct trs_connect_reply *reply);

	void (*size_queues)(struct trs_conn *conn, struct ib_qp_cap *cap);
	int (*conn_start)(struct trs_conn *conn);
	void (*handle_new_mr)(struct trs_conn *conn);
	void (*conn_stop)(struct trs_conn *conn);
	void (*conn_put_mrs)(struct trs_conn *conn);
	void (*conn_drained)(struct trs_conn *conn);
	void (*conn_free)(struct trs_conn *conn);
	void (*link_drained)(struct trs_link *link);
	void (*link_free)(struct trs_link *link);
};

struct trs_rdma_link {
	struct ib_pd *pd;		/* per link, so an rkey is valid on no other */
	struct trs_device *device;
	struct ib_device *ib;
	struct workqueue_struct *wq;	/* the device's, for control verbs */
	struct list_head device_node;
	struct trs_vector_range vectors;
	const struct trs_rdma_connect *connect;	/* client: the addresses, while it connects */
};

static_assert(sizeof(struct trs_rdma_link) <= sizeof_field(struct trs_link, transport_data));

struct trs_mr_pool {
	spinlock_t lock;		/* free_mrs */
	struct list_head free_mrs;
	struct work_struct grow_work;
	bool is_started;
};

/* The last work request of each of a queue pair's two queues. */
struct trs_drain {
	struct ib_cqe cqe;
	atomic_t nr_pending;
	struct completion done;
};

struct trs_rdma_conn {
	struct ib_qp *qp;
	struct ib_qp_cap cap;		/* as requested by size_queues() */
	struct rdma_cm_id *cm_id;
	struct ib_cq *cq;
	int step;			/* the last CM event of a connect */
	bool polling;			/* may be polled now */
	spinlock_t poll_lock;		/* one poller at a time */
	struct trs_adapter_config config;
	struct trs_mr_pool mr_pool;	/* client */

	/* Connecting and closing */
	struct work_struct work;
	void (*work_function)(struct trs_conn *conn);
	bool uses_reserves;
	u8 initiator_depth;		/* server: the RDMA reads that the client accepts */
	struct trs_drain drain;
};

static inline const struct trs_rdma_link_ops *trs_get_rdma_ops(const struct trs_link *link)
{
	return container_of(link->ops, const struct trs_rdma_link_ops, link_ops);
}

static inline struct trs_rdma_link *to_rdma_link(const struct trs_link *link)
{
	return (struct trs_rdma_link *)link->transport_data;
}

static inline struct trs_link *from_rdma_link(struct trs_rdma_link *rdma_link)
{
	return container_of((void *)rdma_link, struct trs_link, transport_data);
}

static inline struct trs_rdma_conn *to_rdma_conn(const struct trs_conn *conn)
{
	return (struct trs_rdma_conn *)conn->transport_data;
}

static inline struct trs_conn *from_rdma_conn(struct trs_rdma_conn *rdma_conn)
{
	return container_of((void *)rdma_conn, struct trs_conn, transport_data);
}

static inline struct ib_device *trs_link_device(const struct trs_link *link)
{
	return to_rdma_link(link)->ib;
}

static inline u32 trs_link_lkey(const struct trs_link *link)
{
	return to_rdma_link(link)->pd->local_dma_lkey;
}

static inline struct ib_device *trs_conn_device(const struct trs_conn *conn)
{
	return trs_link_device(conn->link);
}

static inline struct ib_qp *trs_conn_qp(const struct trs_conn *conn)
{
	return to_rdma_conn(conn)->qp;
}

static inline const struct trs_adapter_config *trs_conn_config(const struct trs_conn *conn)
{
	return &to_rdma_conn(conn)->config;
}

static inline const struct ib_qp_cap *trs_conn_cap(const struct trs_conn *conn)
{
	return &to_rdma_conn(conn)->cap;
}

#endif
