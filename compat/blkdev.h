/* SPDX-License-Identifier: GPL-2.0-or-later */
/* The block driver interface, on every supported kernel. */
#ifndef TRS_COMPAT_BLKDEV_H
#define TRS_COMPAT_BLKDEV_H

#include <linux/blk-mq.h>

#include "trs_features.h"

#ifdef TRS_HAVE_SHOULD_MERGE
#define TRS_BLK_MQ_F_MERGE	BLK_MQ_F_SHOULD_MERGE
#else
#define TRS_BLK_MQ_F_MERGE	0
#endif

/* The parameters of block_device_operations.open, the gendisk that they name, and their mode. */
#ifdef TRS_HAVE_OPEN_GENDISK
#define TRS_OPEN_PARAMETERS	struct gendisk *opened, blk_mode_t mode
#define TRS_OPENED_DISK		opened
#define TRS_IS_WRITE_OPEN	(mode & BLK_OPEN_WRITE)
#else
#define TRS_OPEN_PARAMETERS	struct block_device *opened, fmode_t mode
#define TRS_OPENED_DISK		opened->bd_disk
#define TRS_IS_WRITE_OPEN	(mode & FMODE_WRITE)
#endif

static inline int trs_rq_map_sg(struct request *rq, struct scatterlist *sg)
{
#ifdef TRS_HAVE_MAP_SG_WITHOUT_QUEUE
	return blk_rq_map_sg(rq, sg);
#else
	return blk_rq_map_sg(rq->q, rq, sg);
#endif
}

#ifdef TRS_HAVE_QUEUE_FEATURES
static inline struct gendisk *trs_alloc_disk(struct blk_mq_tag_set *tags,
					     struct queue_limits *limits, bool cache, bool fua,
					     bool rotates, void *data)
{
	limits->features = (cache ? BLK_FEAT_WRITE_CACHE : 0) | (cache && fua ? BLK_FEAT_FUA : 0) |
			   (rotates ? BLK_FEAT_ROTATIONAL : 0);
	return blk_mq_alloc_disk(tags, limits, data);
}

#define trs_start_limits_update	queue_limits_start_update

static inline int trs_commit_limits_update(struct request_queue *q, struct queue_limits *limits,
					   bool rotates)
{
	limits->features &= ~BLK_FEAT_ROTATIONAL;
	limits->features |= rotates ? BLK_FEAT_ROTATIONAL : 0;
	return queue_limits_commit_update(q, limits);
}
#else
static inline struct queue_limits trs_start_limits_update(struct request_queue *q)
{
	return q->limits;
}

static inline int trs_commit_limits_update(struct request_queue *q, struct queue_limits *limits,
					   bool rotates)
{
	/* blk_queue_max_discard_sectors() also resets the user's discard_max_bytes. */
	if (limits->max_hw_discard_sectors != q->limits.max_hw_discard_sectors)
		blk_queue_max_discard_sectors(q, limits->max_hw_discard_sectors);
	blk_queue_physical_block_size(q, limits->physical_block_size);
	blk_queue_alignment_offset(q, limits->alignment_offset);
	blk_queue_io_min(q, limits->io_min);
	/* blk_queue_io_opt() would reset the readahead. */
	q->limits.io_opt = limits->io_opt;
	q->limits.discard_granularity = limits->discard_granularity;
	q->limits.discard_alignment = limits->discard_alignment;
	blk_queue_max_secure_erase_sectors(q, limits->max_secure_erase_sectors);
	blk_queue_max_write_zeroes_sectors(q, limits->max_write_zeroes_sectors);
	if (rotates)
		blk_queue_flag_clear(QUEUE_FLAG_NONROT, q);
	else
		blk_queue_flag_set(QUEUE_FLAG_NONROT, q);
	return 0;
}

static inline struct gendisk *trs_alloc_disk(struct blk_mq_tag_set *tags,
					     struct queue_limits *limits, bool cache, bool fua,
					     bool rotates, void *data)
{
	struct request_queue *q;
	struct gendisk *disk;

	if (limits->logical_block_size > PAGE_SIZE)
		return ERR_PTR(-EINVAL);
	disk = blk_mq_alloc_disk(tags, data);
	if (IS_ERR(disk))
		return disk;
	q = disk->queue;
	blk_queue_logical_block_size(q, limits->logical_block_size);
	blk_queue_max_hw_sectors(q, limits->max_hw_sectors);
	blk_queue_max_segments(q, limits->max_segments);
	blk_queue_virt_boundary(q, limits->virt_boundary_mask);
	blk_queue_write_cache(q, cache, cache && fua);
	trs_commit_limits_update(q, limits, rotates);
	blk_queue_flag_clear(QUEUE_FLAG_ADD_RANDOM, q);
	return disk;
}
#endif

#endif
