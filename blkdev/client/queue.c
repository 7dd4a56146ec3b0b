// SPDX-License-Identifier: GPL-2.0-or-later
/*
 * The blk-mq interface of a disk. Each disk has its own tag set, so a stalled disk cannot exhaust
 * the tags of others. I/O that cannot be sent waits in blk-mq, on a stopped hardware queue.
 */
#include "../../compat/blkdev.h"
#include "mirror.h"
#include "partial.h"
#include "queue.h"
#include "state.h"
#include "throttle.h"
#include "timeout.h"

#define QUEUE_DEPTH		128
#define BUSY_DELAY_MS		10

static struct trs_disk_request *to_disk_request(struct trs_op *op)
{
	return container_of(op, struct trs_disk_request, request.op);
}

/* Returns BLK_STS_OK to send I/O, BLK_STS_RESOURCE to make it wait, or BLK_STS_IOERR. */
static blk_status_t check_connection(struct trs_disk *disk, u32 handle)
{
	if (unlikely(READ_ONCE(disk->session_disk.dying) ||
		     READ_ONCE(disk->state) == TRS_DISK_FAILED))
		return BLK_STS_IOERR;
	if (likely(trs_session_is_live(disk->session) && handle))
		return BLK_STS_OK;
	return trs_disk_has_timed_out(disk) ? BLK_STS_IOERR : BLK_STS_RESOURCE;
}

/* As check_connection(), for a command that is no blk-mq request. */
blk_status_t trs_queue_check_ready(struct trs_disk *disk)
{
	return check_connection(disk, READ_ONCE(disk->handle));
}

static blk_status_t check_ready(struct trs_disk *disk, u32 handle)
{
	blk_status_t status = check_connection(disk, handle);

	return unlikely(disk->leg) ? trs_leg_check_ready(disk->leg, status) : status;
}

/* Call after each change that check_ready() depends on. */
void trs_queue_restart(struct trs_disk *disk)
{
	if (disk->leg)
		trs_leg_report_connection(disk->leg,
					  check_connection(disk, READ_ONCE(disk->handle)));
	/* Pairs with stop_hw_queue(): it sees the change, or this sees the queue stopped. */
	smp_mb();
	if (check_ready(disk, READ_ONCE(disk->handle)) != BLK_STS_RESOURCE)
		blk_mq_start_stopped_hw_queues(disk->gendisk->queue, true);
	/* Throttled requests of a failed disk fail at once. */
	if (READ_ONCE(disk->throttle.waiting_count))
		mod_delayed_work(trs_io_wq, &disk->throttle.work, 0);
}

static void stop_hw_queue(struct trs_disk *disk, struct blk_mq_hw_ctx *hctx)
{
	blk_mq_stop_hw_queue(hctx);
	/* Pairs with trs_queue_restart(). */
	smp_mb();
	if (check_ready(disk, READ_ONCE(disk->handle)) != BLK_STS_RESOURCE)
		blk_mq_start_stopped_hw_queue(hctx, true);
}

static u8 get_command_code(const struct request *rq)
{
	switch (req_op(rq)) {
	case REQ_OP_READ:
		return TRS_READ;
	case REQ_OP_WRITE:
		return TRS_WRITE;
	case REQ_OP_FLUSH:
		return TRS_FLUSH;
	case REQ_OP_DISCARD:
		return TRS_DISCARD;
	case REQ_OP_SECURE_ERASE:
		return TRS_SECURE_ERASE;
	case REQ_OP_WRITE_ZEROES:
		return TRS_WRITE_ZEROES;
	default:
		return 0;
	}
}

static u8 get_command_flags(const struct trs_disk *disk, const struct request *rq)
{
	u8 flags = rq->cmd_flags & REQ_SYNC ? TRS_CMD_SYNC : 0;

	if (req_op(rq) == REQ_OP_WRITE && (rq->cmd_flags & REQ_FUA))
		flags |= TRS_CMD_FUA;
	/* A write_through disk gets no flushes, so use FUA in case the export gains a cache. */
	if (disk->write_through && op_is_write(req_op(rq)) &&
	    (req_op(rq) == REQ_OP_WRITE || trs_disk_has_flag(disk, TRS_DISK_MANAGES_CACHE)))
		flags |= TRS_CMD_FUA;
	if (req_op(rq) == REQ_OP_WRITE_ZEROES && (rq->cmd_flags & REQ_NOUNMAP))
		flags |= TRS_CMD_NOUNMAP;
	return flags;
}

static u32 get_max_io(const struct trs_disk *disk, const struct trs_disk_request *drq)
{
	return min_not_zero(READ_ONCE(disk->session->active_max_io), drq->max_part_len);
}

static blk_status_t prepare_request(struct trs_disk *disk, struct request *rq, u32 handle)
{
	struct trs_disk_request *drq = blk_mq_rq_to_pdu(rq);
	u32 max_io = get_max_io(disk, drq);
	struct trs_op *op = &drq->request.op;

	op->cmd = (struct trs_cmd) {
		.handle = handle,
		.prio = req_get_ioprio(rq),
		.code = get_command_code(rq),
		.flags = get_command_flags(disk, rq),
	};
	if (unlikely(!op->cmd.code))
		return BLK_STS_NOTSUPP;
	op->admin_cmd = NULL;
	drq->request.session_disk = &disk->session_disk;
	drq->request.retried = rq->rq_flags & RQF_DONTPREP;
	drq->request.was_throttled = false;
	if (op->cmd.code == TRS_FLUSH) {
		drq->flush_number = trs_flush_start(&disk->flush_tracker);
		return BLK_STS_OK;
	}
	op->cmd.offset = (u64)blk_rq_pos(rq) << SECTOR_SHIFT;
	op->cmd.len = blk_rq_bytes(rq);
	if (!trs_has_data(op->cmd.code))
		return BLK_STS_OK;

	drq->table.sgl = drq->sg;
	if (sg_alloc_table_chained(&drq->table, blk_rq_nr_phys_segments(rq), drq->sg,
				   TRS_INLINE_SEGMENTS))
		return BLK_STS_RESOURCE;
	op->sg = drq->table.sgl;
	op->nents = trs_rq_map_sg(rq, op->sg);
	if (unlikely(op->cmd.len > max_io))
		trs_truncate_op(rq, op, max_io);
	return BLK_STS_OK;
}

/* Returns true if @rq now waits for the export's limits. It has not started, so has no timeout. */
static bool throttle_request(struct trs_disk *disk, struct request *rq, bool last)
{
	struct trs_disk_request *drq = blk_mq_rq_to_pdu(rq);
	unsigned int queue = rq->mq_hctx->queue_num;

	drq->request.op.cmd.code = get_command_code(rq);
	drq->request.op.cmd.len = min(blk_rq_bytes(rq), get_max_io(disk, drq));
	if (!trs_disk_throttle_op(disk, &drq->request.op, rq->rq_flags & RQF_DONTPREP))
		return false;
	trs_session_skip_request(disk->session, queue, last);
	return true;
}

/* Returns @rq to blk-mq if it cannot be sent. */
static void submit_throttled_request(struct trs_disk *disk, struct request *rq)
{
	struct trs_disk_request *drq = blk_mq_rq_to_pdu(rq);
	u32 handle = READ_ONCE(disk->handle);

	if (check_ready(disk, handle) || prepare_request(disk, rq, handle)) {
		blk_mq_requeue_request(rq, true);
		return;
	}
	drq->request.was_throttled = true;
	blk_mq_start_request(rq);
	trs_session_submit(disk->session, rq->mq_hctx->queue_num, &drq->request, false);
}

static void run_throttle_work(struct work_struct *work)
{
	struct trs_disk *disk = container_of(work, struct trs_disk, throttle.work.work);
	DECLARE_BITMAP(used_queues, 2 * TRS_MAX_QUEUES) = { };
	struct trs_op *op, *next;
	unsigned int queue;
	LIST_HEAD(ops);

	/* As around queue_rq(), for trs_queue_drain(). */
	rcu_read_lock();
	trs_disk_dequeue_throttled_ops(disk, check_ready(disk, READ_ONCE(disk->handle)) !=
				       BLK_STS_OK, &ops);
	list_for_each_entry_safe(op, next, &ops, node) {
		struct request *rq = blk_mq_rq_from_pdu(to_disk_request(op));

		__set_bit(rq->mq_hctx->queue_num, used_queues);
		submit_throttled_request(disk, rq);
	}
	for_each_set_bit(queue, used_queues, 2 * TRS_MAX_QUEUES)
		trs_session_commit(disk->session, queue);
	rcu_read_unlock();
}

void trs_queue_init(struct trs_disk *disk)
{
	trs_throttle_init(&disk->throttle, TRS_CLIENT_BURST_NS, run_throttle_work);
}

static blk_status_t queue_rq(struct blk_mq_hw_ctx *hctx, const struct blk_mq_queue_data *bd)
{
	struct trs_disk_request *drq = blk_mq_rq_to_pdu(bd->rq);
	struct trs_disk *disk = hctx->queue->queuedata;
	u32 handle = READ_ONCE(disk->handle);
	blk_status_t status = check_ready(disk, handle);

	if (unlikely(status == BLK_STS_RESOURCE))
		stop_hw_queue(disk, hctx);
	if (unlikely(trs_throttle_is_enabled(&disk->throttle)) && !status &&
	    throttle_request(disk, bd->rq, bd->last))
		return BLK_STS_OK;
	status = status ?: prepare_request(disk, bd->rq, handle);
	if (unlikely(status)) {
		if (status != BLK_STS_RESOURCE)
			drq->max_part_len = 0;
		return status;
	}
	blk_mq_start_request(bd->rq);
	trs_session_submit(disk->session, hctx->queue_num, &drq->request, bd->last);
	return BLK_STS_OK;
}

static void commit_rqs(struct blk_mq_hw_ctx *hctx)
{
	struct trs_disk *disk = hctx->queue->queuedata;

	trs_session_commit(disk->session, hctx->queue_num);
}

static void track_cache(struct trs_disk *disk, const struct trs_disk_request *drq)
{
	const struct trs_cmd *cmd = &drq->request.op.cmd;

	if (disk->write_through)
		return;
	if (cmd->code == TRS_FLUSH)
		trs_flush_complete(&disk->flush_tracker, drq->flush_number);
	else if (cmd->code != TRS_READ && cmd->code != TRS_DISCARD && !(cmd->flags & TRS_CMD_FUA) &&
		 trs_flush_require(&disk->flush_tracker) &&
		 !trs_disk_has_flag(disk, TRS_DISK_MANAGES_CACHE))
		queue_delayed_work(system_long_wq, &disk->flush_work, TRS_FLUSH_DELAY);
}

static blk_status_t to_block_status(int err)
{
	switch (err) {
	case -ENOSPC:
	case -ETIMEDOUT:
	case -ENOLINK:
	case -EREMOTEIO:
	case -EBADE:
	case -ENODATA:
	case -EILSEQ:
	case -EOPNOTSUPP:
		return errno_to_blk_status(err);
	default:
		return BLK_STS_IOERR;
	}
}

static void requeue_request(struct trs_disk *disk, struct request *rq, unsigned int delay_ms)
{
	rq->rq_flags |= RQF_DONTPREP;
	/* The request may now complete, but the disk outlives this RCU read section. */
	blk_mq_requeue_request(rq, false);
	blk_mq_delay_kick_requeue_list(disk->gendisk->queue, delay_ms);
}

/* Returns true if @rq was requeued to blk-mq. */
static bool try_requeue_request(struct trs_disk *disk, struct request *rq, const struct trs_op *op)
{
	struct trs_disk_request *drq = blk_mq_rq_to_pdu(rq);
	/* A success under an old handle may predate a crash that lost the data. */
	bool outdated = !op->status && op->cmd.handle != READ_ONCE(disk->handle);
	bool is_busy = op->status == -EAGAIN || op->status == TRS_THROTTLED;
	bool is_stale = op->status == -ESTALE || op->status == TRS_HANDLE_CLOSED;

	if (likely(!outdated && !is_stale && op->status != TRS_UNSENT && !is_busy))
		return false;
	if (op->status == TRS_THROTTLED)
		trs_disk_back_off(disk);
	if (op->status == TRS_HANDLE_CLOSED && op->cmd.handle == READ_ONCE(disk->handle))
		set_bit(TRS_DISK_CLOSED_BY_SERVER, &disk->flags);
	if (op->status == -EAGAIN && trs_op_is_bulk(op))
		drq->max_part_len = trs_get_smaller_part_len(rq, op);
	if (is_stale)
		trs_disk_invalidate_handle(disk, op->cmd.handle);
	requeue_request(disk, rq, is_busy ? BUSY_DELAY_MS : 0);
	return true;
}

/* For a failed request of a mirror's leg. A discard that the device rejects loses no data. */
static bool try_requeue_leg_request(struct trs_disk *disk, struct request *rq, int status)
{
	bool is_io_error = status != TRS_TIMED_OUT;

	if ((is_io_error && req_op(rq) == REQ_OP_DISCARD) ||
	    !trs_leg_handle_error(disk->leg, is_io_error))
		return false;
	requeue_request(disk, rq, BUSY_DELAY_MS);
	return true;
}

static void end_request(struct request *rq)
{
	struct trs_disk_request *drq = blk_mq_rq_to_pdu(rq);

	blk_mq_end_request(rq, drq->status);
}

static void complete_request(struct trs_disk *disk, struct trs_disk_request *drq,
			     struct io_comp_batch *batch)
{
	struct request *rq = blk_mq_rq_from_pdu(drq);
	const struct trs_op *op = &drq->request.op;

	if (trs_has_data(op->cmd.code))
		sg_free_table_chained(&drq->table, TRS_INLINE_SEGMENTS);
	if (try_requeue_request(disk, rq, op))
		return;
	if (likely(!op->status))
		track_cache(disk, drq);
	else if (disk->leg && try_requeue_leg_request(disk, rq, op->status))
		return;
	if (unlikely(!op->status && op->cmd.len < blk_rq_bytes(rq))) {
		trs_complete_partial(rq, op);
		return;
	}
	drq->max_part_len = 0;
	drq->status = op->status ? to_block_status(op->status) : BLK_STS_OK;
	if (!blk_mq_complete_request_remote(rq) &&
	    !blk_mq_add_to_batch(rq, batch, !!drq->status, blk_mq_end_request_batch))
		end_request(rq);
}

/**
 * trs_disk_complete() - end or requeue requests that the session has completed
 * @ops: their ops, which may belong to several disks
 *
 * Context: Any, in an RCU read section, which each disk outlives.
 */
void trs_disk_complete(struct list_head *ops)
{
	DEFINE_IO_COMP_BATCH(batch);
	struct trs_op *op, *next;

	list_for_each_entry_safe(op, next, ops, node) {
		struct trs_disk_request *drq = to_disk_request(op);
		struct trs_disk *disk = blk_mq_rq_from_pdu(drq)->q->queuedata;

		complete_request(disk, drq, &batch);
		if (unlikely(READ_ONCE(disk->session_disk.dying)))
			wake_up_all(&disk->wait);
	}
	if (batch.complete)
		batch.complete(&batch);
}

static bool find_request_in_flight(struct request *rq, void *data)
{
	bool *is_found = data;

	*is_found |= !blk_mq_request_completed(rq);
	return !*is_found;
}

static bool has_request_in_flight(struct trs_disk *disk)
{
	bool is_found = false;

	blk_mq_tagset_busy_iter(&disk->tags, find_request_in_flight, &is_found);
	return is_found;
}

/* For a dying disk: fails the requests that wait, and waits for those that the session has. */
void trs_queue_drain(struct trs_disk *disk)
{
	/* After this, every queue_rq() and every completion sees session_disk.dying. */
	synchronize_rcu_expedited();
	trs_queue_restart(disk);
	wait_event_idle(disk->wait, !has_request_in_flight(disk));
}

/* Only the server can complete a request that it has received, so only log the request. */
static enum blk_eh_timer_return handle_timeout(struct request *rq)
{
	struct trs_disk_request *drq = blk_mq_rq_to_pdu(rq);
	struct trs_disk *disk = rq->q->queuedata;
	char text[TRS_ROUTE_TEXT_SIZE];
	const char *route = trs_request_format_route(&drq->request, text);

	pr_warn_ratelimited("%s: %s of %u bytes at sector %llu is stuck %s%s (export %s)\n",
			    disk->gendisk->disk_name, blk_op_str(req_op(rq)), blk_rq_bytes(rq),
			    (u64)blk_rq_pos(rq),
			    route ? "in the server, on path " : "waiting for a path to fence it",
			    route ?: "", disk->open.name);
	return BLK_EH_RESET_TIMER;
}

static int poll_queue(struct blk_mq_hw_ctx *hctx, struct io_comp_batch *batch)
{
	struct trs_disk *disk = hctx->queue->queuedata;

	return trs_session_poll(disk->session, hctx->queue_num);
}

static void map_queues(struct blk_mq_tag_set *tags)
{
	struct trs_session *session = container_of(tags, struct trs_disk, tags)->session;
	unsigned int type;

	for (type = 0; type < tags->nr_maps; type++) {
		struct blk_mq_queue_map *map = &tags->map[type];

		/* blk_mq_map_queues() warns if there are more queues than CPUs. */
		map->nr_queues = min(type == HCTX_TYPE_POLL ? session->nr_poll_queues :
				     session->nr_queues, num_possible_cpus());
		map->queue_offset = type == HCTX_TYPE_POLL ? session->nr_queues : 0;
		blk_mq_map_queues(map);
	}
}

static const struct blk_mq_ops queue_ops = {
	.queue_rq = queue_rq,
	.commit_rqs = commit_rqs,
	.complete = end_request,
	.timeout = handle_timeout,
	.poll = poll_queue,
	.map_queues = map_queues,
};

int trs_tags_alloc(struct trs_disk *disk)
{
	struct trs_session *session = disk->session;

	disk->tags = (struct blk_mq_tag_set) {
		.ops = &queue_ops,
		.nr_hw_queues = session->nr_queues + session->nr_poll_queues,
		.nr_maps = session->nr_poll_queues ? HCTX_MAX_TYPES : 1,
		.queue_depth = QUEUE_DEPTH,
		.cmd_size = sizeof(struct trs_disk_request),
		.numa_node = NUMA_NO_NODE,
		/* STACKING: completions need no particular CPU, so hotplug need not drain I/O. */
		.flags = TRS_BLK_MQ_F_MERGE | BLK_MQ_F_NO_SCHED_BY_DEFAULT | BLK_MQ_F_STACKING,
	};
	return blk_mq_alloc_tag_set(&disk->tags);
}
