// SPDX-License-Identifier: GPL-2.0-or-later
/* The administrator's requests to open_work: a map's first open, and a remap. */
#include "openers.h"
#include "remap.h"
#include "state.h"

#define RESPONSE_TIMEOUT	(25 * HZ)

/* Drops disk->lock while open_work performs @action. */
static int run_action(struct trs_disk *disk, enum trs_disk_action action, struct trs_error *error)
	__must_hold(&disk->lock)
{
	struct trs_disk_command *command = &disk->command;
	long remaining;

	disk->pending_action = action;
	trs_disk_schedule_open_work(disk);
	mutex_unlock(&disk->lock);
	remaining = wait_event_killable_timeout(disk->wait, !READ_ONCE(disk->pending_action) ||
						READ_ONCE(disk->session_disk.dying),
						RESPONSE_TIMEOUT);
	mutex_lock(&disk->lock);
	if (!disk->pending_action)
		return command->result ?
		       trs_set_error(error, command->result, "%s", command->error.text) : 0;

	disk->pending_action = TRS_ACTION_NONE;
	/* Otherwise the OPEN could take a writer slot when a path reconnects. */
	if (action == TRS_ACTION_RESET && READ_ONCE(command->state) == TRS_COMMAND_IN_FLIGHT)
		trs_session_cancel_admin_cmd(disk->session, &command->admin_cmd);
	if (remaining)
		return trs_set_error(error, -EINTR, "interrupted");
	return trs_set_error(error, -ETIMEDOUT, "the server did not respond within %d s",
			     RESPONSE_TIMEOUT / HZ);
}

int trs_disk_open_export(struct trs_disk *disk, struct trs_error *error)
{
	int err;

	mutex_lock(&disk->lock);
	err = run_action(disk, TRS_ACTION_RESET, error);
	mutex_unlock(&disk->lock);
	return err;
}

/* Reports a loss that this check detects, since the administrator cannot have accepted it. */
static int revalidate_disk(struct trs_disk *disk, struct trs_error *error)
	__must_hold(&disk->lock)
{
	int err;

	disk->retry_at = jiffies;
	set_bit(TRS_DISK_EVENT_PENDING, &disk->flags);
	err = run_action(disk, TRS_ACTION_REVALIDATE, error);
	if (disk->state != TRS_DISK_FAILED)
		return err;
	return trs_set_error(error, err ?: -EIO, "the disk failed during the remap: %.200s",
			     disk->reason.text);
}

/* No cached page or request from before the failure may reach the disk after the reset. */
static int reset_failed_disk(struct trs_disk *disk, struct trs_error *error)
	__must_hold(&disk->lock)
{
	int err;

	/* Another host may have changed its label meanwhile. */
	if (disk->leg)
		return trs_set_error(error, -EBUSY, "%s is a mirror's leg; its service remaps it",
				     disk->gendisk->disk_name);
	err = trs_disk_block_opens(disk, TRS_DISK_RESETTING, error);
	if (err)
		return trs_set_error(error, err, "%s is open: close or unmount it before the remap",
				     disk->gendisk->disk_name);
	err = run_action(disk, TRS_ACTION_RESET, error);
	clear_bit(TRS_DISK_RESETTING, &disk->flags);
	return err;
}

/**
 * trs_remap() - make a failed disk usable again
 * @disk: the disk
 * @error: receives the cause of a failure
 *
 * Requests a new grant, and accepts the export's current state. A disk that has not failed is only
 * revalidated, because its queued I/O must not bypass the checks.
 *
 * Context: Process context. Sleeps for up to 26 s, and can be killed.
 * Return: 0 or a negative errno.
 */
int trs_remap(struct trs_disk *disk, struct trs_error *error)
{
	int err;

	if (test_and_set_bit_lock(TRS_DISK_REMAPPING, &disk->flags))
		return trs_set_error(error, -EALREADY,
				     "another remap or change of %s is in progress",
				     disk->gendisk->disk_name);
	mutex_lock(&disk->lock);
	err = disk->state == TRS_DISK_FAILED ? reset_failed_disk(disk, error) :
					       revalidate_disk(disk, error);
	mutex_unlock(&disk->lock);
	clear_bit_unlock(TRS_DISK_REMAPPING, &disk->flags);
	return err;
}
