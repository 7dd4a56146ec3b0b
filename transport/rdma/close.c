// SPDX-License-Identifier: GPL-2.0-or-later
/*
 * The teardown of a link.
 *
 * A failover waits for a client's close, so that takes the time of one control verb, whatever the
 * number of queue pairs. All other verbs belong to the destruction.
 */
#include <linux/delay.h>

#include "close.h"
#include "device.h"
#include "drain.h"
#include "mr_pool.h"
#include "work.h"

static void apply_to_conns(struct trs_link *link, void (*callback)(struct trs_conn *conn))
{
	unsigned int i;

	for (i = 0; i < link->nr_conns; i++) {
		if (link->conns[i])
			callback(link->conns[i]);
	}
}

/* Each concurrent verb needs a thread, whose creation would compete with the fence. */
static void run_in_batches(struct trs_link *link, void (*function)(struct trs_conn *conn))
{
	unsigned int i;

	for (i = 0; i < link->nr_conns; i += TRS_CONN_BATCH)
		trs_run_on_conns(link, i, min(i + TRS_CONN_BATCH, link->nr_conns), function);
}

static void stop_conn(struct trs_conn *conn)
{
	struct trs_rdma_conn *rdma_conn = to_rdma_conn(conn);

	/* A server may still be accepting it. */
	trs_conn_flush_work(conn);
	spin_lock(&rdma_conn->poll_lock);
	rdma_conn->polling = false;
	spin_unlock(&rdma_conn->poll_lock);
	if (conn->state)
		trs_get_rdma_ops(conn->link)->conn_stop(conn);
}

static void destroy_qp(struct trs_conn *conn)
{
	struct trs_rdma_conn *rdma_conn = to_rdma_conn(conn);
	int err;

	/* This disconnects. First, since an iWARP ID references the queue pair. */
	if (rdma_conn->cm_id)
		rdma_destroy_id(rdma_conn->cm_id);
	rdma_conn->cm_id = NULL;
	/* Nothing else ends the adapter's access to memory, and no event reports its recovery. */
	while (rdma_conn->qp && (err = ib_destroy_qp(rdma_conn->qp))) {
		pr_err_ratelimited("%s: cannot destroy a queue pair, retrying: %pe\n",
				   conn->link->hca_name, ERR_PTR(err));
		ssleep(1);
	}
	rdma_conn->qp = NULL;
	if (rdma_conn->cq)
		ib_free_cq(rdma_conn->cq);
	rdma_conn->cq = NULL;
}

/* Afterwards neither the adapter nor a completion handler accesses the connection's memory. */
static void quiesce_conn(struct trs_conn *conn)
{
	const struct trs_rdma_link_ops *ops = trs_get_rdma_ops(conn->link);
	int err;

	if (!conn->state)
		return;
	err = trs_conn_drain(conn);
	if (err) {
		pr_warn_ratelimited("%s: cannot drain queue pair %u, destroying it: %pe\n",
				    conn->link->hca_name, conn->index, ERR_PTR(err));
		trs_conn_disable_completions(conn);
	}
	if (ops->conn_put_mrs)
		ops->conn_put_mrs(conn);
	if (err)
		destroy_qp(conn);
}

static void release_conn_ops(struct trs_conn *conn)
{
	if (conn->state)
		trs_get_rdma_ops(conn->link)->conn_drained(conn);
}

void trs_rdma_close_link(struct trs_link *link)
{
	apply_to_conns(link, stop_conn);
	/* An rkey is valid on all the link's queue pairs, so stop all before completing any op. */
	if (link->is_server)
		run_in_batches(link, quiesce_conn);
	else
		trs_run_on_conns(link, 0, link->nr_conns, quiesce_conn);
	apply_to_conns(link, release_conn_ops);
	if (link->state)
		trs_get_rdma_ops(link)->link_drained(link);
}

static void destroy_conn(struct trs_conn *conn)
{
	destroy_qp(conn);
	trs_mr_pool_destroy(conn);
}

void trs_rdma_destroy_link(struct trs_link *link)
{
	run_in_batches(link, destroy_conn);
	if (to_rdma_link(link)->pd)
		ib_dealloc_pd(to_rdma_link(link)->pd);
	trs_device_detach(link);
}

static void free_conn(struct trs_conn *conn)
{
	if (conn->state)
		trs_get_rdma_ops(conn->link)->conn_free(conn);
}

void trs_rdma_free_link(struct trs_link *link)
{
	apply_to_conns(link, free_conn);
	if (link->state)
		trs_get_rdma_ops(link)->link_free(link);
}
