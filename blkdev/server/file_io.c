// SPDX-License-Identifier: GPL-2.0-or-later
/*
 * The I/O of an exported file. Reads and writes are direct and asynchronous. Flushes, discards and
 * zeroing can only be synchronous, so they have workers of their own and delay no other request.
 *
 * An op stays in queue->running until the file system has finished with it, so fences and barriers
 * work as for a block device. The file system runs without __GFP_IO, since reclaim may be waiting
 * for a disk that this host has mapped from itself.
 */
/* First, since falloc.h lacks the include for its types on some kernels. */
#include <linux/types.h>

#include <linux/falloc.h>
#include <linux/sched/mm.h>
#include <linux/slab.h>
#include <linux/uio.h>

#include "../../compat/direct_io.h"
#include "../../compat/workqueue.h"
#include "../../multipath/server/dispatch.h"
#include "backend.h"
#include "completion.h"
#include "file_io.h"
#include "file_policy.h"

struct file_request {
	struct kiocb iocb;
	struct trs_op *op;
	struct llist_node node;
	/* A file system may use iocb until it returns, which can be after the completion. */
	atomic_t ref_count;
	long result;
	struct bio_vec vectors[];
};

/*
 * Shares its threads with trs_io_wq, so a request passes between them without a wake-up. It lacks
 * WQ_MEM_RECLAIM because file systems flush work queues that do.
 */
static struct workqueue_struct *file_wq;
/*
 * Shares its threads with the file systems' completion work, and so runs after what they have
 * queued. A reply from that work would wake the transport's worker, and be sent alone.
 */
static struct workqueue_struct *reply_wq;

static struct trs_export *get_request_export(const struct file_request *request)
{
	return to_io(request->op)->queue->export;
}

static void complete_request(struct file_request *request, long result)
{
	struct trs_op *op = request->op;

	kfree(request);
	rcu_read_lock();
	trs_complete_op(op, trs_get_file_status(&op->cmd, result));
	rcu_read_unlock();
}

static void queue_request(struct workqueue_struct *wq, struct trs_file_worker *worker,
			  struct file_request *request)
{
	/* A running worker may complete @request at once; trs_file_io_exit() waits for this. */
	rcu_read_lock();
	if (llist_add(&request->node, &worker->requests))
		queue_work(wq, &worker->work);
	rcu_read_unlock();
}

/* Returns the requests of a worker in their order of arrival. */
static struct llist_node *dequeue_requests(struct work_struct *work)
{
	struct trs_file_worker *worker = container_of(work, struct trs_file_worker, work);

	return llist_reverse_order(llist_del_all(&worker->requests));
}

static void put_request(struct file_request *request)
{
	if (!atomic_dec_and_test(&request->ref_count))
		return;
	if (request->op->cmd.code == TRS_WRITE)
		kiocb_end_write(&request->iocb);
	complete_request(request, request->result);
}

/* Not part of the queue's work item: a write that it submits may wait for these completions. */
static void run_completion_work(struct work_struct *work)
{
	struct llist_node *requests = dequeue_requests(work);
	struct file_request *request, *next;

	llist_for_each_entry_safe(request, next, requests, node) {
		if (trs_iocb_needs_completion(&request->iocb))
			request->result = trs_iocb_complete(&request->iocb);
		put_request(request);
	}
}

static void end_iocb(struct kiocb *iocb, long result)
{
	struct file_request *request = container_of(iocb, struct file_request, iocb);
	struct trs_file_completions *completions =
		raw_cpu_ptr(get_request_export(request)->file->completions);

	/* Keeps the module loaded until this function returns. */
	rcu_read_lock();
	request->result = result;
	if (trs_iocb_needs_completion(iocb))
		queue_request(file_wq, &completions->completion_worker, request);
	else if (request->op->cmd.code == TRS_WRITE && in_task())
		queue_request(reply_wq, &completions->reply_worker, request);
	else
		put_request(request);
	rcu_read_unlock();
}

static void submit_iocb(struct trs_file *file, struct file_request *request)
{
	struct trs_op *op = request->op;
	bool is_write = op->cmd.code == TRS_WRITE;
	struct kiocb *iocb = &request->iocb;
	unsigned int noio_flags;
	struct scatterlist *sg;
	struct iov_iter iter;
	ssize_t result;
	int i;

	for_each_sg(op->sg, sg, op->nents, i)
		bvec_set_page(&request->vectors[i], sg_page(sg), sg->length, sg->offset);
	iov_iter_bvec(&iter, is_write ? ITER_SOURCE : ITER_DEST, request->vectors, op->nents,
		      op->cmd.len);
	*iocb = (struct kiocb) {
		.ki_filp = is_write ? file->write_file : file->read_file,
		.ki_pos = op->cmd.offset,
		.ki_complete = end_iocb,
		.ki_flags = IOCB_DIRECT,
		.ki_ioprio = trs_get_io_priority(&op->cmd),
	};
	atomic_set(&request->ref_count, 2);
	noio_flags = memalloc_noio_save();
	if (is_write) {
		iocb->ki_flags |= IOCB_WRITE | TRS_IOCB_CALLER_COMPLETES |
				  (to_io(op)->is_volatile ? 0 : IOCB_DSYNC);
		kiocb_start_write(iocb);
		result = iocb->ki_filp->f_op->write_iter(iocb, &iter);
	} else {
		result = iocb->ki_filp->f_op->read_iter(iocb, &iter);
	}
	memalloc_noio_restore(noio_flags);
	if (result != -EIOCBQUEUED) {
		request->result = result;
		put_request(request);
	}
	put_request(request);
}

int trs_file_flush(struct trs_export *export)
{
	unsigned int noio_flags = memalloc_noio_save();
	int err = vfs_fsync(export->file->read_file, true);

	memalloc_noio_restore(noio_flags);
	return err;
}

/* One fsync serves all requests that were waiting when it started, and its error reaches all. */
static void run_flush_work(struct work_struct *work)
{
	struct llist_node *requests = dequeue_requests(work);
	struct file_request *request, *next;
	int err;

	if (!requests)
		return;
	err = trs_file_flush(get_request_export(llist_entry(requests, struct file_request, node)));
	llist_for_each_entry_safe(request, next, requests, node)
		complete_request(request, err);
}

static int change_range(struct file *file, const struct trs_cmd *cmd, int mode)
{
	unsigned int noio_flags = memalloc_noio_save();
	int err = vfs_fallocate(file, mode | FALLOC_FL_KEEP_SIZE, cmd->offset, cmd->len);

	memalloc_noio_restore(noio_flags);
	return err;
}

static int zero_range(struct file *file, const struct trs_cmd *cmd)
{
	int err;

	if (cmd->code == TRS_DISCARD || !(cmd->flags & TRS_CMD_NOUNMAP))
		return change_range(file, cmd, FALLOC_FL_PUNCH_HOLE);
	err = change_range(file, cmd, FALLOC_FL_ZERO_RANGE);
	if (err != -EOPNOTSUPP)
		return err;
	/* tmpfs needs two steps. */
	return change_range(file, cmd, FALLOC_FL_PUNCH_HOLE) ?: change_range(file, cmd, 0);
}

static void run_range_work(struct work_struct *work)
{
	struct llist_node *requests = dequeue_requests(work);
	struct file_request *request, *next;

	llist_for_each_entry_safe(request, next, requests, node) {
		struct trs_file *file = get_request_export(request)->file;
		int err = zero_range(file->write_file, &request->op->cmd);

		if (err || to_io(request->op)->is_volatile)
			complete_request(request, err);
		else
			queue_request(file_wq, &file->flush_worker, request);
	}
}

/* Validates @cmd against the file's current state; the next rescan notifies the client. */
static int check_file(const struct trs_file *file, const struct trs_cmd *cmd)
{
	if (unlikely(trs_file_is_deleted(file)))
		return -EIO;
	/* A write beyond the end would extend a file that has been truncated. */
	if (unlikely(!trs_is_range_valid(cmd, trs_file_get_size(file), file->block_size)))
		return -EINVAL;
	if (unlikely(cmd->code == TRS_SECURE_ERASE))
		return -EOPNOTSUPP;
	return unlikely(trs_changes_disk(cmd->code) && !file->write_file) ? -EROFS : 0;
}

void trs_file_submit(struct trs_export *export, struct trs_op *op)
{
	struct trs_file *file = export->file;
	int err = check_file(file, &op->cmd);
	struct file_request *request;

	request = err ? NULL : kmalloc(struct_size(request, vectors, op->nents),
				       GFP_NOIO | __GFP_NOWARN);
	if (unlikely(!request)) {
		trs_reject_op(op, err ?: -EAGAIN);
		return;
	}
	request->op = op;
	if (likely(trs_has_data(op->cmd.code)))
		submit_iocb(file, request);
	else if (op->cmd.code == TRS_FLUSH)
		queue_request(file_wq, &file->flush_worker, request);
	else	/* Unbound, since freeing a large range occupies a CPU for long. */
		queue_request(trs_admin_wq, &file->range_worker, request);
}

int trs_file_io_init(struct trs_export *export)
{
	struct trs_file *file = export->file;
	int cpu;

	export->io_wq = file_wq;
	INIT_WORK(&file->flush_worker.work, run_flush_work);
	INIT_WORK(&file->range_worker.work, run_range_work);
	file->completions = alloc_percpu(struct trs_file_completions);
	if (!file->completions)
		return -ENOMEM;
	for_each_possible_cpu(cpu) {
		struct trs_file_completions *completions = per_cpu_ptr(file->completions, cpu);

		INIT_WORK(&completions->completion_worker.work, run_completion_work);
		INIT_WORK(&completions->reply_worker.work, run_completion_work);
	}
	return 0;
}

/* For an export with no running op. */
void trs_file_io_exit(struct trs_export *export)
{
	struct trs_file *file = export->file;
	int cpu;

	if (!file->completions)
		return;
	synchronize_rcu_expedited();
	cancel_work_sync(&file->range_worker.work);
	cancel_work_sync(&file->flush_worker.work);
	for_each_possible_cpu(cpu) {
		cancel_work_sync(&per_cpu_ptr(file->completions, cpu)->completion_worker.work);
		cancel_work_sync(&per_cpu_ptr(file->completions, cpu)->reply_worker.work);
	}
	free_percpu(file->completions);
}

int trs_file_workqueues_init(void)
{
	file_wq = alloc_workqueue("trs_file", WQ_HIGHPRI | TRS_WQ_PERCPU, WQ_MAX_ACTIVE);
	if (!file_wq)
		return -ENOMEM;
	reply_wq = alloc_workqueue("trs_file_reply", TRS_WQ_PERCPU, WQ_MAX_ACTIVE);
	if (reply_wq)
		return 0;
	destroy_workqueue(file_wq);
	return -ENOMEM;
}

void trs_file_workqueues_exit(void)
{
	destroy_workqueue(reply_wq);
	destroy_workqueue(file_wq);
}
