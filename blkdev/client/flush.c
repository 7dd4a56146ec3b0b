// SPDX-License-Identifier: GPL-2.0-or-later
/*
 * Client-side flushes for a server without TRS_DISK_MANAGES_CACHE (RNBD, or trs 0.1.0), so that
 * neither a server crash while the disk is idle nor an unmap loses data.
 */
#include "flush.h"
#include "state.h"

#define UNMAP_FLUSH_TIMEOUT	(5 * HZ)

static bool needs_flush(struct trs_disk *disk)
{
	return READ_ONCE(disk->state) != TRS_DISK_FAILED && !READ_ONCE(disk->session_disk.dying) &&
	       trs_flush_is_required(&disk->flush_tracker);
}

static void fail_disk(struct trs_disk *disk)
{
	mutex_lock(&disk->lock);
	if (disk->state != TRS_DISK_FAILED)
		trs_disk_set_state(disk, TRS_DISK_FAILED, TRS_ERROR_CACHE_LOST,
				   "a flush failed, so the server may have lost acknowledged writes");
	mutex_unlock(&disk->lock);
	trs_disk_schedule_open_work(disk);
}

/* May block until a path is up, so it must not run on a workqueue that recovery needs. */
static void run_flush_work(struct work_struct *work)
{
	struct trs_disk *disk = container_of(work, struct trs_disk, flush_work.work);

	if (needs_flush(disk) && blkdev_issue_flush(disk->gendisk->part0) && needs_flush(disk)) {
		/* The device may report the error only once, and no application has seen it. */
		if (READ_ONCE(disk->handle) && trs_session_is_live(disk->session))
			fail_disk(disk);
		else
			queue_delayed_work(system_long_wq, &disk->flush_work, TRS_FLUSH_DELAY);
	}
	wake_up_all(&disk->wait);
}

void trs_disk_flush_init(struct trs_disk *disk)
{
	INIT_DELAYED_WORK(&disk->flush_work, run_flush_work);
}

/* @disk must have no openers. */
int trs_disk_flush_for_unmap(struct trs_disk *disk, struct trs_error *error)
{
	if (trs_disk_has_flag(disk, TRS_DISK_MANAGES_CACHE) || !needs_flush(disk))
		return 0;
	mod_delayed_work(system_long_wq, &disk->flush_work, 0);
	wait_event_timeout(disk->wait, !needs_flush(disk) || !trs_session_is_live(disk->session),
			   UNMAP_FLUSH_TIMEOUT);
	if (!trs_flush_is_required(&disk->flush_tracker))
		return 0;
	return trs_set_error(error, -EIO, "its last writes were not flushed within %d s",
			     UNMAP_FLUSH_TIMEOUT / HZ);
}
