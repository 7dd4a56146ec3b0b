// SPDX-License-Identifier: GPL-2.0-or-later
/* Sending, accounting and completion of the requests on a link. */
#include "failover.h"
#include "request.h"
#include "state.h"

/* Completes @ops to their submitters. In an RCU read section. */
void trs_end_requests(struct trs_session *session, struct list_head *ops)
{
	struct trs_op *op, *next;

	list_for_each_entry_safe(op, next, ops, node) {
		if (unlikely(op->admin_cmd)) {
			list_del(&op->node);
			to_session_admin_cmd(op)->end_attempt(to_session_admin_cmd(op));
		}
	}
	if (!list_empty(ops))
		session->events->complete(ops);
}

static void mark_unsent(struct list_head *ops)
{
	struct trs_op *op;

	list_for_each_entry(op, ops, node)
		op->status = TRS_UNSENT;
}

void trs_end_unsent_requests(struct trs_session *session, struct list_head *ops)
{
	mark_unsent(ops);
	trs_end_requests(session, ops);
}

static void count_retries(struct trs_path_link *plink, struct list_head *ops, unsigned int retries)
{
	bool has_others = atomic_fetch_add(retries, &plink->retries);
	u8 timeout_count = has_others ? READ_ONCE(plink->timeout_count) : 0;
	struct trs_op *op;

	list_for_each_entry(op, ops, node)
		timeout_count = max(timeout_count, to_request(op)->losses.timeout_count);
	WRITE_ONCE(plink->timeout_count, timeout_count);
	trs_count(plink->link.counters, TRS_RETRIES, retries);
}

/* In an RCU read section. */
void trs_send_requests(struct trs_path_link *plink, unsigned int queue, struct list_head *ops)
{
	struct trs_session *session = plink->path->session;
	unsigned int conn = trs_get_queue_conn(session, plink, queue), count = 0, retries = 0;
	u64 now = ktime_get_ns(), bytes = 0;
	struct trs_op *op;

	list_for_each_entry(op, ops, node) {
		struct trs_request *request = to_request(op);

		RCU_INIT_POINTER(request->link, plink);
		request->sent_ns = now;
		retries += request->retried;
		bytes += trs_get_data_len(&op->cmd);
		count++;
	}
	atomic_add(bytes / TRS_SECTOR, &plink->load[conn].sectors);
	atomic_add(count, &plink->load[conn].requests);
	if (queue >= session->nr_queues)
		set_bit(plink->path->slot, session->submit_queues[queue].to_poll);
	if (unlikely(READ_ONCE(session->monitor_idle)))
		trs_session_kick(session);
	if (unlikely(retries))
		count_retries(plink, ops, retries);
	if (unlikely(!trs_link_send(&plink->link, conn, ops))) {
		mark_unsent(ops);
		trs_link_done(&plink->link, conn, ops);
	}
}

/* Sends @admin_cmd on @plink only. It completes with any status, and is not retried. */
void trs_send_admin_cmd(struct trs_path_link *plink, struct trs_session_admin_cmd *admin_cmd)
{
	LIST_HEAD(ops);

	admin_cmd->end_attempt = admin_cmd->done;
	admin_cmd->request.op.admin_cmd = &admin_cmd->payload;
	list_add(&admin_cmd->request.op.node, &ops);
	rcu_read_lock();
	trs_send_requests(plink, 0, &ops);
	rcu_read_unlock();
}

static void count_migration(struct trs_path *path, unsigned int from, unsigned int to)
{
	atomic_long_inc(&per_cpu_ptr(path->migrations, from)->count[TRS_MIGRATED_FROM]);
	atomic_long_inc(&per_cpu_ptr(path->migrations, to)->count[TRS_MIGRATED_TO]);
}

static void sample_latency(struct trs_load *load, u64 ns)
{
	u32 us = clamp_t(u64, div_u64(ns, NSEC_PER_USEC), 1, U32_MAX);
	u32 min_us = READ_ONCE(load->min_us);

	WRITE_ONCE(load->latest_us, us);
	if (!min_us || us < min_us)
		WRITE_ONCE(load->min_us, us);
}

/* The only function that chooses between complete, retry, and fence then retry. */
static void decide_disposition(struct trs_path_link *plink, struct trs_op *op, unsigned int conn,
			       unsigned int cpu)
{
	struct trs_request *request = to_request(op);
	struct trs_path *path = plink->path;

	RCU_INIT_POINTER(request->link, NULL);
	if (unlikely(request->retried))
		atomic_dec(&plink->retries);
	if (likely(op->status != TRS_LOST && op->status != TRS_UNSENT)) {
		if (!op->admin_cmd)
			trs_stats_count_op(&path->stats, op);
		else if (op->status == TRS_PATH_DENIED)
			__set_bit(path->slot, to_session_admin_cmd(op)->denied_slots);
		if (request->cpu != cpu && !op->admin_cmd)
			count_migration(path, request->cpu, cpu);
		return;
	}
	if (!op->admin_cmd) {
		trs_count(path->stats.counters, TRS_FAILOVERS, 1);
		trs_request_record_loss(request, plink, conn);
	}
	if (op->status == TRS_UNSENT || !trs_hold_for_fence(plink, op))
		trs_set_retry_status(plink, op);
}

static void expect_requests(struct trs_submit_queue *submit_queue, unsigned int count, u64 now,
			    const struct trs_path_link *plink)
{
	unsigned long flags;

	if (!count || (count == 1 && !READ_ONCE(submit_queue->batch.expected)))
		return;
	spin_lock_irqsave(&submit_queue->lock, flags);
	trs_batch_record_completions(&submit_queue->batch, count, READ_ONCE(plink->round_trip_ns),
				     plink->link.transport->has_local_acks, now);
	spin_unlock_irqrestore(&submit_queue->lock, flags);
}

void trs_link_done(struct trs_link *link, unsigned int conn, struct list_head *ops)
{
	struct trs_op *op = list_last_entry(ops, struct trs_op, node), *next;
	struct trs_path_link *plink = to_path_link(link);
	unsigned int cpu = raw_smp_processor_id(), count = 0, expected_count = 0;
	struct trs_session *session = plink->path->session;
	unsigned int nr_conns = trs_link_count_unpolled_conns(link);
	unsigned int queue = trs_map_conn_to_queue(conn, session->nr_queues, nr_conns);
	struct trs_load *load = &plink->load[conn];
	u64 now = ktime_get_ns(), bytes = 0;

	if (!op->status && !op->admin_cmd)
		sample_latency(load, now - to_request(op)->sent_ns);
	list_for_each_entry_safe(op, next, ops, node) {
		bytes += trs_get_data_len(&op->cmd);
		count++;
		expected_count += !to_request(op)->was_throttled;
		decide_disposition(plink, op, conn, cpu);
	}
	atomic_sub(bytes / TRS_SECTOR, &load->sectors);
	atomic_sub(count, &load->requests);
	/* The completions on a shared connection predict nothing about one queue. */
	if (trs_protocol_has(link->protocol, TRS_CAP_BATCHING) &&
	    likely(queue + nr_conns >= session->nr_queues))
		expect_requests(&session->submit_queues[queue], expected_count, now, plink);
	if (queue >= session->nr_queues)
		trs_count(link->counters, TRS_POLLED, count);
	rcu_read_lock();
	if (unlikely(READ_ONCE(plink->path->admin_state) == TRS_ADMIN_DRAINING))
		wake_up_all(&session->wait);
	trs_end_requests(session, ops);
	rcu_read_unlock();
}

static bool needs_poll(const struct trs_path_link *plink,
		       const struct trs_submit_queue *submit_queue)
{
	unsigned int conn;

	if (!plink)
		return false;
	conn = trs_get_queue_conn(submit_queue->session, plink, submit_queue->index);
	return atomic_read(&plink->load[conn].requests) || READ_ONCE(submit_queue->batch.unacked);
}

/**
 * trs_session_poll() - process the completions of a polled queue on all its paths
 * @session: the session
 * @queue: the index of the submit queue
 *
 * Context: Process context. Does not sleep.
 * Return: the number of completions.
 */
int trs_session_poll(struct trs_session *session, unsigned int queue)
{
	struct trs_submit_queue *submit_queue = &session->submit_queues[queue];
	struct trs_path_link *plink;
	unsigned int slot;
	int found = 0;

	rcu_read_lock();
	for_each_set_bit(slot, submit_queue->to_poll, TRS_MAX_PATHS) {
		plink = rcu_dereference(session->by_slot[slot]);
		if (plink)
			found += trs_link_poll(&plink->link,
					       trs_get_queue_conn(session, plink, queue));
		/* Recheck after clearing the bit, in case a batch was sent concurrently. */
		if (!needs_poll(plink, submit_queue) &&
		    test_and_clear_bit(slot, submit_queue->to_poll) &&
		    needs_poll(plink, submit_queue))
			set_bit(slot, submit_queue->to_poll);
	}
	rcu_read_unlock();
	return found;
}

/**
 * trs_request_abort() - reset the link that a request is in flight on, if any
 * @request: the request; it completes later, as do the others on that link
 *
 * Context: Any context.
 */
void trs_request_abort(struct trs_request *request)
{
	struct trs_path_link *plink;

	rcu_read_lock();
	plink = rcu_dereference(request->link);
	if (plink)
		trs_link_fail(&plink->link, TRS_LOCAL_CLOSE,
			      "reset to abort a disk's requests");
	rcu_read_unlock();
}

/**
 * trs_request_format_route() - name the path that a request is in flight on
 * @request: the request
 * @text: a buffer of TRS_ROUTE_TEXT_SIZE bytes
 *
 * Context: Any context.
 * Return: @text, or NULL if @request is on no link.
 */
const char *trs_request_format_route(struct trs_request *request, char *text)
{
	struct trs_path_link *plink;

	rcu_read_lock();
	plink = rcu_dereference(request->link);
	text = plink ? trs_format_route(&plink->path->route, text) : NULL;
	rcu_read_unlock();
	return text;
}
