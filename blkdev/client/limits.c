// SPDX-License-Identifier: GPL-2.0-or-later
/* A disk's size, flags and queue limits, which follow the server's description of its device. */
#include "../../compat/blkdev.h"
#include "limits.h"
#include "openers.h"

/* Converts the server's limit @bytes to sectors: whole blocks, at most TRS_MAX_RANGE bytes. */
static unsigned int get_range_sectors(__le32 bytes, u32 block_size)
{
	return round_down(min(le32_to_cpu(bytes), TRS_MAX_RANGE), block_size) >> SECTOR_SHIFT;
}

/* Sets the limits that can change while the disk is mapped. */
static void set_device_limits(const struct trs_disk_info *info, struct queue_limits *limits)
{
	u32 block_size = le32_to_cpu(info->logical_block);

	limits->physical_block_size = le32_to_cpu(info->physical_block);
	limits->alignment_offset = le32_to_cpu(info->alignment);
	limits->io_min = le32_to_cpu(info->io_min);
	limits->io_opt = le32_to_cpu(info->io_opt);
	limits->max_hw_discard_sectors = get_range_sectors(info->max_discard, block_size);
	limits->discard_granularity = le32_to_cpu(info->discard_granularity);
	limits->discard_alignment = le32_to_cpu(info->discard_alignment);
	limits->max_secure_erase_sectors = get_range_sectors(info->max_secure_erase, block_size);
	limits->max_write_zeroes_sectors = get_range_sectors(info->max_write_zeroes, block_size);
}

struct gendisk *trs_disk_alloc_gendisk(struct trs_disk *disk)
{
	u32 max_io = round_down(disk->session->max_io, PAGE_SIZE);
	struct queue_limits limits = {
		.logical_block_size = le32_to_cpu(disk->info.logical_block),
		.max_hw_sectors = max_io >> SECTOR_SHIFT,
		.max_segments = max_io / PAGE_SIZE + 1,
		/* One MR covers a request only if its segments have no gaps. */
		.virt_boundary_mask = PAGE_SIZE - 1,
	};

	lockdep_assert_held(&disk->lock);
	set_device_limits(&disk->info, &limits);
	/* md ignores a failed flush, so a leg must not depend on flushes. */
	disk->write_through = disk->leg || !trs_disk_has_flag(disk, TRS_DISK_WRITE_CACHE);
	return trs_alloc_disk(&disk->tags, &limits, !disk->write_through,
			      trs_disk_has_flag(disk, TRS_DISK_FUA),
			      trs_disk_has_flag(disk, TRS_DISK_ROTATIONAL), disk);
}

/*
 * A separate work item, because another holder of the limits lock may be waiting for I/O that needs
 * disk->open_work. The queue is not frozen: that could block until a path is up, and the server
 * validates each request against its device anyway.
 */
static void update_limits(struct work_struct *work)
{
	struct trs_disk *disk = container_of(work, struct trs_disk, limits_work);
	struct request_queue *queue = disk->gendisk->queue;
	struct queue_limits limits;
	struct trs_disk_info info;
	int err;

	mutex_lock(&disk->lock);
	info = disk->info;
	mutex_unlock(&disk->lock);
	limits = trs_start_limits_update(queue);
	set_device_limits(&info, &limits);
	err = trs_commit_limits_update(queue, &limits,
				       le32_to_cpu(info.flags) & TRS_DISK_ROTATIONAL);
	if (err)
		pr_warn("%s: cannot apply the export's new limits: %pe\n",
			disk->gendisk->disk_name, ERR_PTR(err));
}

static bool have_limits_changed(const struct trs_disk_info *old_info,
				const struct trs_disk_info *new_info)
{
	size_t start = offsetof(struct trs_disk_info, physical_block);

	return memcmp((const u8 *)old_info + start, (const u8 *)new_info + start,
		      offsetof(struct trs_disk_info, flags) - start);
}

void trs_disk_update_read_only(struct trs_disk *disk)
{
	const struct trs_access_change *change = &disk->access_change;

	lockdep_assert_held(&disk->lock);
	set_disk_ro(disk->gendisk, disk->open.access == TRS_ACCESS_RO ||
		    (change->is_pending && change->access == TRS_ACCESS_RO) ||
		    trs_disk_has_flag(disk, TRS_DISK_READ_ONLY));
}

/* Call before disk->info changes. */
void trs_disk_update_gendisk(struct trs_disk *disk, const struct trs_disk_info *new_info)
{
	const struct trs_disk_info *old_info = &disk->info;
	u32 flags = le32_to_cpu(new_info->flags);
	u32 changed_flags = le32_to_cpu(new_info->flags ^ old_info->flags);
	struct gendisk *gendisk = disk->gendisk;

	lockdep_assert_held(&disk->lock);
	/* Cached pages may predate the last writes of a former writer. */
	if ((changed_flags & ~flags & TRS_DISK_TWO_WRITERS) ||
	    (new_info->epoch && !old_info->epoch))
		trs_disk_drop_clean_pages(disk);
	if (new_info->size != old_info->size)
		set_capacity_and_notify(gendisk, le64_to_cpu(new_info->size) >> SECTOR_SHIFT);
	if (!disk->session_disk.dying && (have_limits_changed(old_info, new_info) ||
					  (changed_flags & TRS_DISK_ROTATIONAL)))
		queue_work(system_long_wq, &disk->limits_work);
}

void trs_disk_limits_init(struct trs_disk *disk)
{
	INIT_WORK(&disk->limits_work, update_limits);
}
