// SPDX-License-Identifier: GPL-2.0-or-later
/* Submits a started op as a bio, and completes it. */
#include "backend.h"
#include "bio.h"
#include "completion.h"
#include "page_cache.h"
#include "queue.h"

#define FLUSH_FLAGS	(REQ_OP_WRITE | REQ_PREFLUSH | REQ_SYNC)

/* @op stays in queue->running, so fences also wait for the deferred completion. */
static void defer_completion(struct trs_op *op, int status)
{
	struct trs_export_queue *queue = to_io(op)->queue;
	unsigned long flags;

	op->status = status;
	spin_lock_irqsave(&queue->lock, flags);
	list_add_tail(&to_io(op)->completed_node, &queue->completed);
	trs_queue_schedule(queue);
	spin_unlock_irqrestore(&queue->lock, flags);
}

static void bio_done(struct bio *bio)
{
	int status = blk_status_to_errno(bio->bi_status);
	struct trs_op *op = bio->bi_private;
	struct trs_io *io = to_io(op);

	/* Keeps the module and the export allocated until this function returns. */
	rcu_read_lock();
	bio_put(bio);
	if (trs_changes_disk(op->cmd.code) &&
	    unlikely(io->needs_flush ||
		     trs_page_cache_has_range(io->queue->export->backing.bdev, &op->cmd)))
		defer_completion(op, status);
	else
		trs_complete_op(op, status);
	rcu_read_unlock();
}

static blk_opf_t get_bio_flags(const struct trs_cmd *cmd, bool is_volatile)
{
	blk_opf_t sync = cmd->flags & TRS_CMD_SYNC ? REQ_SYNC : 0;
	blk_opf_t fua = is_volatile ? 0 : REQ_FUA;

	switch (cmd->code) {
	case TRS_READ:
		return REQ_OP_READ | sync;
	case TRS_WRITE:
		/* The client has throttled its writeback already. */
		return REQ_OP_WRITE | REQ_SYNC | REQ_IDLE | fua;
	case TRS_FLUSH:
		return FLUSH_FLAGS;
	case TRS_DISCARD:
		return REQ_OP_DISCARD | sync;
	case TRS_SECURE_ERASE:
		return REQ_OP_SECURE_ERASE | sync;
	default:
		return REQ_OP_WRITE_ZEROES | sync |
		       (cmd->flags & TRS_CMD_NOUNMAP ? REQ_NOUNMAP : 0);
	}
}

/* Validates @cmd against the device's current state; the next rescan notifies the client. */
static int check_device(struct trs_export *export, const struct trs_cmd *cmd)
{
	struct block_device *bdev = export->backing.bdev;
	u32 block_size = bdev_logical_block_size(bdev);

	if (unlikely(block_size != le32_to_cpu(READ_ONCE(export->device_info.logical_block))))
		return -EAGAIN;
	if (unlikely(!trs_is_range_valid(cmd, bdev_nr_bytes(bdev), block_size)))
		return -EINVAL;
	/* The block layer only warns of a write to a read-only device. */
	return unlikely(trs_changes_disk(cmd->code) && bdev_read_only(bdev)) ? -EROFS : 0;
}

static struct bio *alloc_bio(struct trs_export *export, struct trs_op *op, blk_opf_t flags)
{
	struct bio *bio = bio_alloc_bioset(export->backing.bdev, op->nents, flags, GFP_NOIO,
					   &export->bios);

	bio->bi_private = op;
	bio->bi_end_io = bio_done;
	return bio;
}

/* The part of a completion that defer_completion() left to the worker. */
void trs_complete_write(struct trs_export *export, struct trs_io *io)
{
	struct trs_op *op = &io->session_op.server_op.op;
	bool needs_flush = io->needs_flush && !op->status;

	trs_page_cache_invalidate(export->backing.bdev, &op->cmd);
	io->needs_flush = false;
	if (needs_flush)
		submit_bio(alloc_bio(export, op, FLUSH_FLAGS));
	else
		trs_complete_op(op, op->status);
}

/* For an op in queue->running. It may sleep. */
void trs_submit_bio(struct trs_export *export, struct trs_op *op)
{
	struct block_device *bdev = export->backing.bdev;
	struct trs_io *io = to_io(op);
	struct scatterlist *sg;
	struct bio *bio;
	int i, err;

	err = check_device(export, &op->cmd) ?: trs_page_cache_write_back(bdev, &op->cmd);
	if (unlikely(err)) {
		trs_reject_op(op, err);
		return;
	}
	if (trs_changes_disk(op->cmd.code) && op->cmd.code != TRS_WRITE)
		io->needs_flush = !io->is_volatile && bdev_write_cache(bdev);
	bio = alloc_bio(export, op, get_bio_flags(&op->cmd, io->is_volatile));
	bio->bi_iter.bi_sector = op->cmd.offset >> SECTOR_SHIFT;
	bio->bi_ioprio = trs_get_io_priority(&op->cmd);
	for_each_sg(op->sg, sg, op->nents, i)
		__bio_add_page(bio, sg_page(sg), sg->length, sg->offset);
	bio->bi_iter.bi_size = op->cmd.len;
	submit_bio(bio);
}
