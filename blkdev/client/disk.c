// SPDX-License-Identifier: GPL-2.0-or-later
/* Mapping and unmapping. */
#include <linux/backing-dev.h>
#include <linux/idr.h>
#include <linux/sizes.h>
#include <linux/slab.h>

#include "disk.h"
#include "flush.h"
#include "handle_command.h"
#include "limits.h"
#include "mirror_control.h"
#include "open.h"
#include "openers.h"
#include "queue.h"
#include "remap.h"

/* With the default of 128 KiB, a sequential reader waits a round trip for each window. */
#define READ_AHEAD	SZ_1M
#define ABORT_INTERVAL	HZ

static LIST_HEAD(disks);
static DEFINE_MUTEX(disks_lock);
static DEFINE_IDA(disk_numbers);

static int add_gendisk(struct trs_disk *disk)
{
	struct gendisk *gendisk;
	int err;

	mutex_lock(&disk->lock);
	gendisk = trs_disk_alloc_gendisk(disk);
	if (!IS_ERR(gendisk)) {
		gendisk->fops = &trs_disk_operations;
		gendisk->private_data = disk;
		snprintf(gendisk->disk_name, sizeof(gendisk->disk_name), "trs%d", disk->index);
		set_capacity(gendisk, le64_to_cpu(disk->info.size) >> SECTOR_SHIFT);
		if (!disk->host_disk)
			gendisk->flags |= GENHD_FL_NO_PART;
		disk->gendisk = gendisk;
		trs_disk_update_read_only(disk);
	}
	mutex_unlock(&disk->lock);
	if (IS_ERR(gendisk))
		return PTR_ERR(gendisk);

	/* A partition scan could block indefinitely, so leave it to the first opener (udev). */
	set_bit(GD_SUPPRESS_PART_SCAN, &gendisk->state);
	err = add_disk(gendisk) ?: disk->sysfs_ops->disk_added(disk);
	if (err)
		return err;
	gendisk->bdi->ra_pages = max(gendisk->bdi->ra_pages, READ_AHEAD / PAGE_SIZE);
	if (disk->host_disk) {
		clear_bit(GD_SUPPRESS_PART_SCAN, &gendisk->state);
		set_bit(GD_NEED_PART_SCAN, &gendisk->state);
	}
	/* udev may have processed the disk before its attributes existed. */
	kobject_uevent(&disk_to_dev(gendisk)->kobj, KOBJ_CHANGE);
	return 0;
}

static int register_disk(struct trs_disk *disk, struct trs_error *error)
{
	struct trs_disk *other;
	int err = 0;

	mutex_lock(&disks_lock);
	list_for_each_entry(other, &disks, node) {
		if (other->session == disk->session && !strcmp(other->open.name, disk->open.name))
			err = trs_set_error(error, -EEXIST, "the session already maps %.200s",
					    disk->open.name);
	}
	if (!err)
		list_add_tail(&disk->node, &disks);
	mutex_unlock(&disks_lock);
	return err;
}

static bool abort_request(struct request *rq, void *unused)
{
	struct trs_disk_request *drq = blk_mq_rq_to_pdu(rq);

	trs_request_abort(&drq->request);
	return true;
}

/*
 * Runs while a dying disk waits for its requests. One with no response can be cancelled only by
 * resetting its link; the I/O of other disks on that link fails over.
 */
static void run_abort_work(struct work_struct *work)
{
	struct trs_disk *disk = container_of(work, struct trs_disk, abort_work.work);

	if (disk->gendisk)
		blk_mq_tagset_busy_iter(&disk->tags, abort_request, NULL);
	trs_request_abort(&disk->command.admin_cmd.request);
	trs_request_abort(&disk->handle_command.admin_cmd.request);
	queue_delayed_work(trs_recovery_wq, &disk->abort_work, ABORT_INTERVAL);
}

/* Tears down a complete or partial mapping. Returns the result of closing the export. */
static int destroy_disk(struct trs_disk *disk, bool force, struct trs_error *error)
{
	struct gendisk *gendisk = disk->gendisk;
	int err;

	if (disk->leg)
		trs_leg_begin_unmap(disk->leg);
	/* Under disk->lock, so that open_work starts no command and no limits_work later. */
	mutex_lock(&disk->lock);
	WRITE_ONCE(disk->session_disk.dying, true);
	mutex_unlock(&disk->lock);
	wake_up_all(&disk->wait);
	trs_session_kick(disk->session);
	queue_delayed_work(trs_recovery_wq, &disk->abort_work, ABORT_INTERVAL);
	if (gendisk)
		trs_queue_drain(disk);
	cancel_work_sync(&disk->limits_work);
	disk->sysfs_ops->disk_removed(disk);
	if (gendisk && test_bit(GD_ADDED, &gendisk->state))
		del_gendisk(gendisk);
	if (disk->leg)
		trs_leg_drain(disk->leg);
	trs_handle_command_exit(disk);
	/* No request remains that could requeue flush_work. */
	cancel_delayed_work_sync(&disk->flush_work);
	err = trs_disk_close_export(disk, force, error);
	cancel_delayed_work_sync(&disk->abort_work);
	cancel_delayed_work_sync(&disk->throttle.work);
	if (disk->leg)
		trs_leg_destroy(disk->leg);
	if (gendisk)
		put_disk(gendisk);
	if (disk->tags.tags)
		blk_mq_free_tag_set(&disk->tags);
	if (disk->index >= 0)
		ida_free(&disk_numbers, disk->index);

	mutex_lock(&disks_lock);
	list_del(&disk->node);
	mutex_unlock(&disks_lock);
	trs_session_release(disk->session);
	kfree(disk);
	return err;
}

static int start_disk(struct trs_disk *disk, const struct trs_map_config *config,
		      struct trs_error *error)
{
	int err = trs_session_wait_for_paths(disk->session, error) ?:
		  trs_disk_open_export(disk, error) ?: trs_tags_alloc(disk);

	if (!err && config->mirror_leg)
		err = trs_leg_create(disk, error);
	/* After the other checks, so that a failed map adds no path to a shared session. */
	err = err ?: trs_session_apply_config(disk->session, &config->session, error);
	if (err)
		return err;
	trs_session_wait_for_paths(disk->session, error);
	error->text[0] = '\0';
	disk->index = ida_alloc(&disk_numbers, GFP_KERNEL);
	return disk->index < 0 ? disk->index : add_gendisk(disk);
}

/**
 * trs_map() - open an export and create its disk
 * @config: the export, and the session to create or share
 * @sysfs_ops: must outlive the disk and the session
 * @error: receives the cause of a failure
 *
 * Context: Process context. Sleeps for up to 60 s, and can be killed.
 * Return: 0, or a negative errno with nothing left behind.
 */
int trs_map(const struct trs_map_config *config, const struct trs_disk_sysfs_ops *sysfs_ops,
	    struct trs_error *error)
{
	struct trs_disk *disk = kzalloc(sizeof(*disk), GFP_KERNEL);
	int err;

	if (!disk)
		return -ENOMEM;
	disk->session = trs_session_open(&config->session, &sysfs_ops->session, error);
	if (IS_ERR(disk->session)) {
		err = PTR_ERR(disk->session);
		kfree(disk);
		return err;
	}
	disk->sysfs_ops = sysfs_ops;
	disk->index = -1;
	disk->flags = BIT(TRS_DISK_MAPPING);
	disk->host_disk = config->host_disk;
	INIT_LIST_HEAD(&disk->node);
	trs_queue_init(disk);
	trs_disk_flush_init(disk);
	trs_disk_limits_init(disk);
	trs_handle_command_init(disk);
	INIT_DELAYED_WORK(&disk->abort_work, run_abort_work);
	trs_disk_open_init(disk, config);
	err = register_disk(disk, error) ?: start_disk(disk, config, error);
	if (err) {
		struct trs_error ignored;

		destroy_disk(disk, true, &ignored);
		return err;
	}
	pr_info("%s is %s of session %s\n", disk->gendisk->disk_name, config->export,
		config->session.name);
	if (trs_disk_has_flag(disk, TRS_DISK_DATA_LOSS))
		pr_warn("%s: its export may have lost acknowledged writes\n",
			disk->gendisk->disk_name);
	/* Once the bit is clear, an unmap may free the disk. */
	clear_bit_unlock(TRS_DISK_MAPPING, &disk->flags);
	return 0;
}

/**
 * trs_unmap_begin() - reserve a disk for its unmap
 * @disk: the disk
 * @force: also if the disk is open
 * @error: receives the cause of a failure
 *
 * Context: Process context. Sleeps for up to 1 s.
 * Return: A negative errno, or 0; the caller must then call trs_unmap_finish().
 */
int trs_unmap_begin(struct trs_disk *disk, bool force, struct trs_error *error)
{
	const char *name = disk->gendisk->disk_name;
	int err;

	if (test_bit(TRS_DISK_MAPPING, &disk->flags))
		return trs_set_error(error, -EBUSY, "%s is still being mapped", name);
	if (force)
		err = test_and_set_bit(TRS_DISK_UNMAPPING, &disk->flags) ? -EALREADY : 0;
	else
		err = trs_disk_block_opens(disk, TRS_DISK_UNMAPPING, error);
	return err == -EALREADY ? trs_set_error(error, err, "%s is being unmapped", name) : err;
}

/**
 * trs_unmap_finish() - close the export and free the disk
 * @disk: a disk that trs_unmap_begin() has reserved; freed even on failure
 * @force: do not flush, and do not require the server's confirmation
 * @error: receives the cause of a failure
 *
 * Context: Process context. Removes the disk's sysfs files.
 * Return: 0, or a negative errno if the flush or the close failed.
 */
int trs_unmap_finish(struct trs_disk *disk, bool force, struct trs_error *error)
{
	struct trs_error flush_message, close_message;
	int flush_err, close_err, index = disk->index;

	pr_info("unmapping trs%d\n", index);
	flush_err = force ? 0 : trs_disk_flush_for_unmap(disk, &flush_message);
	close_err = destroy_disk(disk, force, &close_message);
	if (!flush_err && !close_err)
		return 0;
	return trs_set_error(error, flush_err ?: close_err, "trs%d is unmapped, but %s", index,
			     flush_err ? flush_message.text : close_message.text);
}

/**
 * trs_unmap_all() - unmap every disk, and log the failures
 *
 * Context: Module unload, when no concurrent map or unmap is possible.
 */
void trs_unmap_all(void)
{
	struct trs_disk *disk, *next;
	struct trs_error error;

	list_for_each_entry_safe(disk, next, &disks, node) {
		if (trs_unmap_finish(disk, false, &error))
			pr_warn("%s\n", error.text);
	}
}
