// SPDX-License-Identifier: GPL-2.0-or-later
/* Opening a disk, its page cache, and blocking opens during an unmap or a remap. */
#include <linux/iopoll.h>
#include <linux/module.h>
#include <linux/pagemap.h>

#include "../../compat/backing.h"
#include "../../compat/blkdev.h"
#include "openers.h"
#include "reservation.h"

/* Long enough for udev, which opens a disk after each change. */
#define CLOSE_TIMEOUT_US	USEC_PER_SEC
#define POLL_INTERVAL_US	(10 * USEC_PER_MSEC)

/* Drops the clean pages of the disk and its partitions, which another host may have outdated. */
void trs_disk_drop_clean_pages(struct trs_disk *disk)
{
	struct block_device *partition;
	unsigned long index;

	rcu_read_lock();
	xa_for_each(&disk->gendisk->part_tbl, index, partition) {
		if (!kobject_get_unless_zero(&partition->bd_device.kobj))
			continue;
		rcu_read_unlock();
		invalidate_bdev(partition);
		put_device(&partition->bd_device);
		rcu_read_lock();
	}
	rcu_read_unlock();
}

static int open_disk(TRS_OPEN_PARAMETERS)
{
	struct trs_disk *disk = TRS_OPENED_DISK->private_data;

	if (test_bit(TRS_DISK_UNMAPPING, &disk->flags))
		return -ENXIO;
	if (test_bit(TRS_DISK_RESETTING, &disk->flags))
		return -EBUSY;
	/* A close does not say which mode its open had, so only the last one clears the bit. */
	if (TRS_IS_WRITE_OPEN)
		set_bit(TRS_DISK_OPENED_FOR_WRITE, &disk->flags);
	else if (!disk_openers(disk->gendisk))
		clear_bit(TRS_DISK_OPENED_FOR_WRITE, &disk->flags);
	/* The opener sees every write that another host has completed. */
	if (READ_ONCE(disk->open.access) == TRS_ACCESS_SHARED)
		trs_disk_drop_clean_pages(disk);
	return 0;
}

const struct block_device_operations trs_disk_operations = {
	.owner = THIS_MODULE,
	.open = open_disk,
	.pr_ops = &trs_pr_ops,
};

/*
 * The block layer signals no event after a last close, so this is polled. It uses trylock, since a
 * task that holds open_mutex for long is in an open or close that waits for I/O.
 */
static bool try_lock_openers(struct trs_disk *disk, bool allows_readers)
{
	struct gendisk *gendisk = disk->gendisk;

	if (!mutex_trylock(&gendisk->open_mutex))
		return false;
	/*
	 * A holder, such as a file system, may start to write with no further open. Linux 6.1
	 * reports only a partition's first opener.
	 */
	if (!disk_openers(gendisk) ||
	    (allows_readers && !test_bit(TRS_DISK_OPENED_FOR_WRITE, &disk->flags) &&
	     !READ_ONCE(gendisk->part0->bd_holder) && !gendisk->open_partitions))
		return true;
	mutex_unlock(&gendisk->open_mutex);
	return false;
}

/* Returns true with open_mutex held, if no opener is left or with @allows_readers no writer. */
bool trs_disk_lock_openers(struct trs_disk *disk, bool allows_readers)
{
	bool is_locked;

	return !read_poll_timeout(try_lock_openers, is_locked, is_locked, POLL_INTERVAL_US,
				  CLOSE_TIMEOUT_US, false, disk, allows_readers);
}

/*
 * Sets the TRS_DISK_ bit @flag if neither the disk nor a partition is open. The
 * last close has then emptied their page caches, and no request is left.
 */
int trs_disk_block_opens(struct trs_disk *disk, int flag, struct trs_error *error)
{
	struct gendisk *gendisk = disk->gendisk;
	bool was_set;

	if (!trs_disk_lock_openers(disk, false))
		return trs_set_error(error, -EBUSY, "%s is open", gendisk->disk_name);
	was_set = test_and_set_bit(flag, &disk->flags);
	mutex_unlock(&gendisk->open_mutex);
	return was_set ? -EALREADY : 0;
}

/* Allows opens after a successful reset, with nothing left over from before it. */
void trs_disk_reset_openers(struct trs_disk *disk)
{
	struct address_space *mapping = trs_bdev_mapping(disk->gendisk->part0);
	errseq_t cursor = 0;

	/* The first fsync() would otherwise report a write from before the reset. */
	filemap_check_errors(mapping);
	errseq_check_and_advance(&mapping->wb_err, &cursor);
	if (disk->host_disk)
		set_bit(GD_NEED_PART_SCAN, &disk->gendisk->state);
	clear_bit(TRS_DISK_RESETTING, &disk->flags);
}
