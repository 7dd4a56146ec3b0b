// SPDX-License-Identifier: GPL-2.0-or-later
/*
 * Queues I/O requests and starts them. A request is queued on its export's queue for the receiving
 * CPU, because submission can block and must not delay other exports.
 */
#include <linux/indirect_call_wrapper.h>
#include <linux/sizes.h>

#include "../../multipath/server/dispatch.h"
#include "backend.h"
#include "bio.h"
#include "cache.h"
#include "fence.h"
#include "io.h"
#include "payload.h"
#include "queue.h"
#include "stats.h"
#include "throttle.h"

/* Bytes of inline writes per queue. Their memory is already allocated when they are queued. */
#define INLINE_BUDGET	SZ_16M

static int enqueue_op(struct trs_handle *handle, struct trs_op *op)
{
	struct trs_export_queue *queue = raw_cpu_ptr(handle->export->queues);
	bool has_limits = trs_throttle_is_enabled(&handle->export->throttle);
	struct trs_io *io = to_io(op);
	unsigned long flags;
	int err = 0;

	spin_lock_irqsave(&queue->lock, flags);
	if (op->sg && queue->inline_bytes >= INLINE_BUDGET) {
		err = -EAGAIN;
	} else {
		io->queue = queue;
		io->inline_bytes = op->sg ? op->cmd.len : 0;
		queue->inline_bytes += io->inline_bytes;
		queue->nr_ios++;
		trs_stats_start_io(queue, io, handle->client_stats);
		if (likely(!has_limits))
			trs_queue_add_op_locked(queue, op);
	}
	spin_unlock_irqrestore(&queue->lock, flags);
	return unlikely(has_limits) && !err ? trs_export_throttle_op(handle->export, op) : err;
}

void trs_io_request(struct trs_server_session *session, struct trs_op *op)
{
	struct trs_handle *handle;
	int err;

	rcu_read_lock();
	handle = trs_find_io_handle(session, op);
	if (unlikely(!handle)) {
		err = -ESTALE;
	} else if (unlikely(trs_changes_disk(op->cmd.code) && !handle->writable)) {
		this_cpu_inc(handle->client_stats->counters->count[TRS_ERRORS]);
		err = -EROFS;
	} else {
		err = enqueue_op(handle, op);
	}
	rcu_read_unlock();
	if (unlikely(err))
		trs_send_reply(op, err);
}

void trs_io_fetched(struct trs_op *op)
{
	struct trs_export_queue *queue = to_io(op)->queue;
	unsigned long flags;

	if (op->status) {
		trs_send_reply(op, -EAGAIN);
		return;
	}
	spin_lock_irqsave(&queue->lock, flags);
	list_add_tail(&op->node, &queue->pending);
	trs_queue_schedule(queue);
	spin_unlock_irqrestore(&queue->lock, flags);
}

void trs_io_free(struct trs_op *op)
{
	struct trs_io *io = to_io(op);
	struct trs_export_queue *queue = io->queue;
	unsigned long flags;

	if (!queue)
		return;
	spin_lock_irqsave(&queue->lock, flags);
	if (io->payload)
		trs_payload_put(queue, io->payload);
	if (unlikely(!list_empty(&queue->starved))) {
		list_splice_init(&queue->starved, &queue->pending);
		trs_queue_schedule(queue);
	}
	queue->inline_bytes -= io->inline_bytes;
	trs_stats_free_io(queue, io);
	queue->nr_ios--;
	trs_queue_wake_drainer(queue);
	spin_unlock_irqrestore(&queue->lock, flags);
}

/* Returns whether @op has its data or read buffer. If not, the caller no longer owns @op. */
static bool prepare_payload(struct trs_export_queue *queue, struct trs_op *op)
{
	struct trs_payload *payload;

	if (op->sg || !trs_has_data(op->cmd.code))
		return true;
	payload = trs_payload_get(queue, op);
	if (IS_ERR(payload)) {
		if (PTR_ERR(payload) != -EBUSY)
			trs_send_reply(op, -EAGAIN);
		return false;
	}
	to_io(op)->payload = payload;
	return op->cmd.code == TRS_READ || trs_op_fetch(op);
}

static void mark_op_running(struct trs_export_queue *queue, struct trs_op *op)
{
	struct trs_export *export = queue->export;

	if (op->cmd.code == TRS_FLUSH)
		to_io(op)->flush_number = trs_flush_start(&export->cache.tracker);
	to_io(op)->is_volatile = trs_changes_disk(op->cmd.code) &&
				 !(op->cmd.flags & TRS_CMD_FUA) && trs_cache_start_write(export);
	list_add_tail(&op->node, &queue->running);
}

/* Submits, rejects or requeues @op. If the export is blocked, it also requeues @remaining_ops. */
static void start_op(struct trs_export_queue *queue, struct trs_op *op,
		     struct list_head *remaining_ops)
{
	struct trs_io_conditions conditions;
	enum trs_io_action action;

	spin_lock_irq(&queue->lock);
	conditions = trs_read_io_conditions(queue->export, op);
	action = trs_decide_io_action(&conditions);
	if (likely(action == TRS_IO_SUBMIT)) {
		mark_op_running(queue, op);
	} else if (action == TRS_IO_WAIT_UNTIL_UNBLOCKED) {
		list_splice_init(remaining_ops, &queue->pending);
		list_add(&op->node, &queue->pending);
	} else if (action == TRS_IO_WAIT_FOR_SERVER_FLUSH) {
		list_add_tail(&op->node, &queue->starved);
	} else if (action == TRS_IO_REJECT_CONFLICT) {
		atomic_long_inc(&queue->export->reservation_conflicts);
	}
	spin_unlock_irq(&queue->lock);

	if (likely(action == TRS_IO_SUBMIT))
		INDIRECT_CALL_1(queue->export->backend->submit, trs_submit_bio, queue->export, op);
	else if (action == TRS_IO_REJECT_FENCED_PATH)
		trs_send_reply(op, -EAGAIN);
	else if (action == TRS_IO_REJECT_STALE_HANDLE)
		trs_send_reply(op, -ESTALE);
	else if (action == TRS_IO_REJECT_CONFLICT)
		trs_io_reply(op, -EBADE);
}

static void run_queue_work(struct work_struct *work)
{
	struct trs_export_queue *queue = container_of(work, struct trs_export_queue, work);
	struct trs_io *io, *next;
	struct blk_plug plug;
	LIST_HEAD(completed);
	struct trs_op *op;
	LIST_HEAD(batch);

	spin_lock_irq(&queue->lock);
	list_splice_init(&queue->pending, &batch);
	list_splice_init(&queue->completed, &completed);
	queue->arrival_ns = 0;
	spin_unlock_irq(&queue->lock);

	blk_start_plug(&plug);
	list_for_each_entry_safe(io, next, &completed, completed_node)
		trs_complete_write(queue->export, io);
	while ((op = list_first_entry_or_null(&batch, struct trs_op, node))) {
		list_del(&op->node);
		if (prepare_payload(queue, op))
			start_op(queue, op, &batch);
	}
	blk_finish_plug(&plug);
}

int trs_io_init(struct trs_export *export)
{
	return trs_queues_init(export, run_queue_work);
}
