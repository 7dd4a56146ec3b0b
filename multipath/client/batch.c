// SPDX-License-Identifier: GPL-2.0-or-later
/*
 * The submit queues, with the locks and timers around decisions/batching.h. A batch gets its path
 * only when it is sent.
 */
#include <linux/slab.h>

#include "../../compat/hrtimer.h"
#include "../../transport/handshake.h"
#include "batch.h"
#include "denial.h"
#include "policy.h"
#include "request.h"

static void dequeue_batch(struct trs_submit_queue *submit_queue, struct list_head *ops)
{
	struct trs_session *session = submit_queue->session;
	bool has_acks = trs_protocol_has(session->protocol, TRS_CAP_BATCHING);

	lockdep_assert_held(&submit_queue->lock);
	if (!submit_queue->batch.count)
		return;
	list_splice_init(&submit_queue->ops, ops);
	if (submit_queue->batch.expected)
		hrtimer_try_to_cancel(&submit_queue->coalesce_timer);
	trs_batch_record_send(&submit_queue->batch, has_acks ? READ_ONCE(session->batch_window) : 0,
			      jiffies);
}

/* False only if the active paths have changed since a disk read active_max_io. */
static bool can_carry_batch(const struct trs_path_link *plink, struct list_head *batch)
{
	struct trs_op *op;

	if (likely(plink->link.max_io == TRS_MAX_IO))
		return true;
	list_for_each_entry(op, batch, node) {
		if (trs_get_data_len(&op->cmd) > plink->link.max_io)
			return false;
	}
	return true;
}

/* The server would close the link on an admin command that it does not know. */
static void fail_unsupported_cmds(struct trs_submit_queue *submit_queue,
				  const struct trs_path_link *plink, struct list_head *batch)
{
	struct trs_op *op, *next;
	LIST_HEAD(unsupported);

	list_for_each_entry_safe(op, next, batch, node) {
		if (op->admin_cmd &&
		    (to_session_admin_cmd(op)->required_features & ~plink->link.features)) {
			op->status = -EOPNOTSUPP;
			list_move_tail(&op->node, &unsupported);
		}
	}
	if (list_empty(batch))
		WRITE_ONCE(submit_queue->batch.unacked, 0);
	trs_end_requests(submit_queue->session, &unsupported);
}

/* In an RCU read section. Without @plink, the requests return to their submitters. */
static __always_inline void send_on_link(struct trs_submit_queue *submit_queue,
					 struct trs_path_link *plink, struct list_head *batch)
{
	if (likely(plink && can_carry_batch(plink, batch))) {
		if (unlikely(TRS_SUPPORTED_FEATURES & ~plink->link.features))
			fail_unsupported_cmds(submit_queue, plink, batch);
		if (likely(!list_empty(batch)))
			trs_send_requests(plink, submit_queue->index, batch);
	} else {
		WRITE_ONCE(submit_queue->batch.unacked, 0);
		trs_end_unsent_requests(submit_queue->session, batch);
	}
}

/* Removes from @batch the I/O of the disks that may use only some paths, and sends it. */
static noinline void send_restricted_requests(struct trs_submit_queue *submit_queue,
					      struct list_head *batch)
{
	struct trs_session *session = submit_queue->session;
	struct trs_session_disk *session_disk;
	struct trs_path_link *plink;
	struct list_head ops;
	struct trs_op *op;

	while ((session_disk = trs_take_restricted_requests(batch, &ops))) {
		plink = trs_select_admitted_path(submit_queue, session_disk, NULL);
		if (plink || !trs_session_is_live(session)) {
			send_on_link(submit_queue, plink, &ops);
			continue;
		}
		/* The disk reopens its export, and its I/O waits until a path admits that. */
		list_for_each_entry(op, &ops, node)
			op->status = -ESTALE;
		WRITE_ONCE(submit_queue->batch.unacked, 0);
		trs_end_requests(session, &ops);
	}
}

static void send_batch(struct trs_submit_queue *submit_queue, struct list_head *batch)
{
	if (list_empty(batch))
		return;
	rcu_read_lock();
	if (unlikely(READ_ONCE(submit_queue->session->nr_restricted_disks)))
		send_restricted_requests(submit_queue, batch);
	if (likely(!list_empty(batch)))
		send_on_link(submit_queue, trs_select_path(submit_queue), batch);
	rcu_read_unlock();
}

/*
 * Sends an admin command on a path that is not known to deny it. If its disk denies all, the server
 * decides. Once every live path has returned TRS_PATH_DENIED, the command fails with -EACCES.
 */
void trs_submit_admin_request(struct trs_session *session, struct trs_session_admin_cmd *admin_cmd)
{
	bool was_denied = !bitmap_empty(admin_cmd->denied_slots, TRS_MAX_PATHS);
	struct trs_session_disk *session_disk = admin_cmd->request.session_disk;
	struct trs_submit_queue *submit_queue = &session->submit_queues[0];
	struct trs_path_link *plink;
	LIST_HEAD(ops);

	if (!was_denied && !(session_disk && READ_ONCE(session_disk->is_restricted))) {
		trs_session_submit(session, 0, &admin_cmd->request, true);
		return;
	}
	list_add(&admin_cmd->request.op.node, &ops);
	rcu_read_lock();
	plink = trs_select_admitted_path(submit_queue, session_disk, admin_cmd->denied_slots) ?:
		trs_select_admitted_path(submit_queue, NULL, admin_cmd->denied_slots);
	if (plink || !was_denied) {
		send_on_link(submit_queue, plink, &ops);
	} else {
		admin_cmd->request.op.status = -EACCES;
		trs_end_requests(session, &ops);
	}
	rcu_read_unlock();
}

/* Returns false if the wait is over. */
static bool start_coalesce_timer(struct trs_submit_queue *submit_queue)
{
	struct trs_batch *batch = &submit_queue->batch;
	u64 now;

	if (hrtimer_is_queued(&submit_queue->coalesce_timer))
		return true;
	now = ktime_get_ns();
	if (!trs_batch_continue_coalescing(batch, now))
		return false;
	hrtimer_start(&submit_queue->coalesce_timer, trs_batch_get_next_check(batch, now),
		      HRTIMER_MODE_ABS_PINNED_SOFT);
	return true;
}

static void start_batch_timeout(struct trs_submit_queue *submit_queue)
{
	if (READ_ONCE(submit_queue->session->nr_up) > 1 &&
	    !delayed_work_pending(&submit_queue->timeout_work))
		queue_delayed_work(trs_io_wq, &submit_queue->timeout_work, TRS_BATCH_TIMEOUT);
}

/* Moves the requests to @ops if batch_window and coalescing allow a send. */
static void dequeue_batch_if_due(struct trs_submit_queue *submit_queue, struct list_head *ops)
{
	unsigned int window = READ_ONCE(submit_queue->session->batch_window);

	switch (trs_batch_decide(&submit_queue->batch, window)) {
	case TRS_BATCH_NONE:
		break;
	case TRS_BATCH_WAIT_FOR_ACK:
		start_batch_timeout(submit_queue);
		break;
	case TRS_BATCH_COALESCE:
		if (start_coalesce_timer(submit_queue))
			break;
		fallthrough;
	case TRS_BATCH_SEND:
		dequeue_batch(submit_queue, ops);
		break;
	}
}

/**
 * trs_session_submit() - add a request to its queue's batch, and send the batch if it is due
 * @session: the session
 * @queue: the index of the submit queue
 * @request: the request; it may complete before the return
 * @last: if false, the request may wait for trs_session_commit()
 *
 * Context: Interrupts enabled. Does not sleep.
 */
void trs_session_submit(struct trs_session *session, unsigned int queue,
			struct trs_request *request, bool last)
{
	struct trs_submit_queue *submit_queue = &session->submit_queues[queue];
	u32 len = trs_get_data_len(&request->op.cmd);
	unsigned long flags;
	LIST_HEAD(previous_batch);
	LIST_HEAD(batch);

	request->cpu = raw_smp_processor_id();
	if (likely(!request->retried))
		request->losses = (struct trs_losses) { };
	spin_lock_irqsave(&submit_queue->lock, flags);
	if (!trs_batch_has_space(&submit_queue->batch, len))
		dequeue_batch(submit_queue, &previous_batch);
	list_add_tail(&request->op.node, &submit_queue->ops);
	if (trs_batch_add_request(&submit_queue->batch, len))
		dequeue_batch(submit_queue, &batch);
	else if (last)
		dequeue_batch_if_due(submit_queue, &batch);
	spin_unlock_irqrestore(&submit_queue->lock, flags);
	send_batch(submit_queue, &previous_batch);
	send_batch(submit_queue, &batch);
}

/* Subtracts up to @acked from unacked, and sends the next batch if it is then due. */
static void advance_queue(struct trs_submit_queue *submit_queue, unsigned int acked)
{
	unsigned long flags;
	LIST_HEAD(batch);

	spin_lock_irqsave(&submit_queue->lock, flags);
	trs_batch_record_acks(&submit_queue->batch, acked);
	dequeue_batch_if_due(submit_queue, &batch);
	spin_unlock_irqrestore(&submit_queue->lock, flags);
	send_batch(submit_queue, &batch);
}

/**
 * trs_session_commit() - send the batch if it is due, after requests that were not the last
 * @session: the session
 * @queue: the index of the submit queue
 *
 * Context: Interrupts enabled. Does not sleep.
 */
void trs_session_commit(struct trs_session *session, unsigned int queue)
{
	advance_queue(&session->submit_queues[queue], 0);
}

/**
 * trs_session_skip_request() - stop coalescing for one request, which its disk is delaying
 * @session: the session
 * @queue: the index of the submit queue
 * @last: as for trs_session_submit()
 *
 * Context: Interrupts enabled. Does not sleep.
 */
void trs_session_skip_request(struct trs_session *session, unsigned int queue, bool last)
{
	struct trs_submit_queue *submit_queue = &session->submit_queues[queue];
	unsigned long flags;

	spin_lock_irqsave(&submit_queue->lock, flags);
	trs_batch_skip_request(&submit_queue->batch);
	spin_unlock_irqrestore(&submit_queue->lock, flags);
	if (last)
		advance_queue(submit_queue, 0);
}

void trs_link_acked(struct trs_link *link, unsigned int conn, bool idle)
{
	struct trs_session *session = to_path_link(link)->path->session;
	unsigned int nr_queues = READ_ONCE(session->nr_queues);
	unsigned int nr_conns = trs_link_count_unpolled_conns(link);
	unsigned int queue = trs_map_conn_to_queue(conn, nr_queues, nr_conns);

	do {
		advance_queue(&session->submit_queues[queue], idle ? UINT_MAX : 1);
		queue += nr_conns;
	} while (unlikely(queue < nr_queues));
}

void trs_submit_queues_flush(struct trs_session *session)
{
	unsigned int i;

	for (i = 0; i < trs_count_submit_queues(session); i++)
		advance_queue(&session->submit_queues[i], UINT_MAX);
}

static void batch_timeout_work(struct work_struct *work)
{
	struct trs_submit_queue *submit_queue = container_of(work, struct trs_submit_queue,
							     timeout_work.work);

	spin_lock_irq(&submit_queue->lock);
	trs_batch_expire_acks(&submit_queue->batch, jiffies);
	spin_unlock_irq(&submit_queue->lock);
	advance_queue(submit_queue, 0);
}

static enum hrtimer_restart coalesce_timer_expired(struct hrtimer *timer)
{
	advance_queue(container_of(timer, struct trs_submit_queue, coalesce_timer), 0);
	return HRTIMER_NORESTART;
}

int trs_submit_queues_create(struct trs_session *session)
{
	unsigned int i;

	session->submit_queues = kcalloc(trs_count_submit_queues(session),
					 sizeof(*session->submit_queues), GFP_KERNEL);
	if (!session->submit_queues)
		return -ENOMEM;
	for (i = 0; i < trs_count_submit_queues(session); i++) {
		struct trs_submit_queue *submit_queue = &session->submit_queues[i];

		spin_lock_init(&submit_queue->lock);
		INIT_LIST_HEAD(&submit_queue->ops);
		INIT_DELAYED_WORK(&submit_queue->timeout_work, batch_timeout_work);
		hrtimer_setup(&submit_queue->coalesce_timer, coalesce_timer_expired,
			      CLOCK_MONOTONIC, HRTIMER_MODE_ABS_PINNED_SOFT);
		submit_queue->session = session;
		submit_queue->index = i;
		submit_queue->cursor = i;
	}
	return 0;
}

void trs_submit_queues_destroy(struct trs_session *session)
{
	unsigned int i;

	for (i = 0; session->submit_queues && i < trs_count_submit_queues(session); i++) {
		hrtimer_cancel(&session->submit_queues[i].coalesce_timer);
		cancel_delayed_work_sync(&session->submit_queues[i].timeout_work);
	}
	kfree(session->submit_queues);
}
