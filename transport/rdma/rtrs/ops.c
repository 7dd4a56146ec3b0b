// SPDX-License-Identifier: GPL-2.0-or-later
/* The RTRS protocol's operations, and the lifecycle of its queue pairs on both ends. */
#include <linux/sched/mm.h>
#include <linux/slab.h>

#include "buffer.h"
#include "chunks.h"
#include "client.h"
#include "login.h"
#include "ops.h"
#include "probe.h"
#include "receive.h"
#include "send.h"
#include "server.h"
#include "session.h"

static const struct trs_rtrs_role_ops *get_role_ops(const struct trs_link *link)
{
	return link->is_server ? &trs_rtrs_server_role_ops : &trs_rtrs_client_role_ops;
}

static void size_queues(struct trs_conn *conn, struct ib_qp_cap *cap)
{
	u32 min_wrs;

	cap->max_send_sge = trs_conn_config(conn)->send_sge;
	/* The largest I/O must fit behind a run of work requests that no completion will free. */
	min_wrs = trs_rtrs_count_wrs(cap, TRS_RTRS_MAX_IO / PAGE_SIZE + 1) + TRS_RTRS_SIGNAL_EVERY;
	if (conn->link->is_server && !conn->index)
		min_wrs = max(min_wrs, TRS_RTRS_DEPTH + 1U);
	cap->max_send_wr = max(min_wrs, trs_conn_config(conn)->send_queue_size);
	cap->max_recv_wr = TRS_RTRS_RECEIVES + 1;
	cap->max_recv_sge = 1;
}

static void queue_work_fn(struct work_struct *work)
{
	struct trs_rtrs_queue *queue = container_of(work, struct trs_rtrs_queue, work.work);
	unsigned int noio = memalloc_noio_save();

	queue->role_ops->work(queue);
	trs_rtrs_flush_send_queue(queue, NULL);
	memalloc_noio_restore(noio);
}

static void set_queue_state(struct trs_rtrs_queue *queue, enum trs_queue_state state)
{
	spin_lock_bh(&queue->lock);
	trs_rtrs_set_state(queue, state);
	spin_unlock_bh(&queue->lock);
}

static int conn_start(struct trs_conn *conn)
{
	const struct trs_rtrs_role_ops *role_ops = get_role_ops(conn->link);
	struct trs_rtrs_queue *queue = kzalloc(role_ops->queue_size, GFP_KERNEL);
	int err;

	if (!queue)
		return trs_link_fail(conn->link, -ENOMEM, "out of memory");
	spin_lock_init(&queue->lock);
	queue->conn = conn;
	queue->link = conn->link;
	queue->role_ops = role_ops;
	queue->sq_avail = trs_conn_cap(conn)->max_send_wr;
	INIT_DELAYED_WORK(&queue->work, queue_work_fn);
	INIT_LIST_HEAD(&queue->waiting);
	conn->state = queue;

	err = role_ops->start(queue) ?: kfifo_alloc(&queue->signalled, queue->sq_avail, GFP_KERNEL);
	err = err ?: trs_rtrs_receives_start(queue);
	if (err)
		return trs_link_fail(conn->link, err, "cannot set up buffers: %pe", ERR_PTR(err));
	if (conn->index)
		set_queue_state(queue, TRS_QUEUE_LIVE);
	return 0;
}

static void handle_new_mr(struct trs_conn *conn)
{
	trs_rtrs_flush_send_queue(conn->state, NULL);
}

static void conn_stop(struct trs_conn *conn)
{
	struct trs_rtrs_queue *queue = conn->state;

	set_queue_state(queue, TRS_QUEUE_STOPPED);
	if (queue->role_ops->stop)
		queue->role_ops->stop(queue);
	cancel_delayed_work_sync(&queue->work);
}

static void conn_drained(struct trs_conn *conn)
{
	struct trs_rtrs_queue *queue = conn->state;

	queue->role_ops->drained(queue);
	trs_rtrs_buffer_free(conn->link, &queue->info);
	trs_rtrs_buffer_free(conn->link, &queue->recv_ring);
	set_queue_state(queue, TRS_QUEUE_DRAINED);
}

static void conn_free(struct trs_conn *conn)
{
	struct trs_rtrs_queue *queue = conn->state;

	kfifo_free(&queue->signalled);
	kfree(queue);
}

static void link_drained(struct trs_link *link)
{
	get_role_ops(link)->link_drained(link);
}

static void link_free(struct trs_link *link)
{
	get_role_ops(link)->link_free(link);
}

static void ping_conn(struct trs_conn *conn)
{
	struct trs_rtrs_queue *queue = conn->state;

	trs_rtrs_flush_send_queue(queue, &queue->ping_pending);
}

static void run_periodic_work(struct trs_link *link)
{
	if (link->is_server)
		return;
	trs_rtrs_set_probe_route(link);
	/* An admin command may be waiting for pause_deadline or next_pause_at. */
	trs_rtrs_flush_send_queue(link->conns[0]->state, NULL);
}

static void *alloc_session(void)
{
	struct trs_rtrs_session *session = kzalloc(sizeof(*session), GFP_KERNEL);

	if (!session)
		return NULL;
	spin_lock_init(&session->lock);
	INIT_LIST_HEAD(&session->starved);
	INIT_LIST_HEAD(&session->admin_waiters);
	INIT_LIST_HEAD(&session->unfenced_links);
	INIT_DELAYED_WORK(&session->probe_work, trs_rtrs_probe_work);
	return session;
}

const struct trs_protocol trs_rtrs_protocol = {
	.name = "rtrs",
	.capabilities = TRS_CAP_DEFERRED_BUFFERS,
	.max_paths = TRS_MAX_PATHS - 1,	/* mainline warns at the 128th */
	.ping_interval = HZ / 2,
	.failover_timeout = 3 * HZ / 2,
	.heartbeat_timeout = 35 * HZ,	/* its clients fail all I/O without a path */
	.joined_bytes = TRS_RTRS_DEPTH * TRS_RTRS_MAX_IO,
	.session_alloc = alloc_session,
	.session_free = trs_rtrs_session_free,
	.get_export_handle = trs_rnbd_get_device_id,
};

const struct trs_rdma_link_ops trs_rtrs_ops = {
	.link_ops = {
		.conn_bytes = SZ_128K,
		.send_requests = trs_rtrs_send,
		.poll_queue = trs_conn_poll,
		.send_heartbeat = ping_conn,
		.run_periodic_work = run_periodic_work,
		.fetch_write_data = trs_rtrs_fetch,
		.send_response = trs_rtrs_reply,
	},
	.fill_request = trs_rtrs_fill_request,
	.handle_connect_request = trs_rtrs_handle_connect_request,
	.fill_accept = trs_rtrs_fill_accept,
	.handle_accept = trs_rtrs_handle_accept,
	.size_queues = size_queues,
	.conn_start = conn_start,
	.handle_new_mr = handle_new_mr,
	.conn_stop = conn_stop,
	.conn_drained = conn_drained,
	.conn_free = conn_free,
	.link_drained = link_drained,
	.link_free = link_free,
};
