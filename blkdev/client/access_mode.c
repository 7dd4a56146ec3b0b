// SPDX-License-Identifier: GPL-2.0-or-later
/*
 * Changing a mapped disk's access mode. open_work sends SET_ACCESS until the server has responded
 * to one, and reopens the export in between if the handle is lost. The disk gains write access only
 * with the response, but gives it up as soon as the server may have run the command.
 */
#include "access_mode.h"
#include "events.h"
#include "openers.h"
#include "state.h"

#define RESPONSE_TIMEOUT	(25 * HZ)

/* Returns whether the response needs the handling of a QUERY's. Otherwise it is a refusal. */
bool trs_disk_handle_access_response(struct trs_disk *disk)
{
	struct trs_session_admin_cmd *admin_cmd = &disk->command.admin_cmd;
	struct trs_event event = { .name = "writer_changed", .cause = "access_changed" };
	struct trs_access_change *change = &disk->access_change;
	int status = admin_cmd->request.op.status;

	lockdep_assert_held(&disk->lock);
	/* A reopen with the epoch of a released grant would look like a revoke. */
	if (change->access == TRS_ACCESS_RO && status != -EOPNOTSUPP) {
		WRITE_ONCE(disk->open.access, TRS_ACCESS_RO);
		disk->info.epoch = 0;
	}
	if (status == -ESTALE)
		return true;
	WRITE_ONCE(change->is_pending, false);
	change->result = status;
	if (status) {
		trs_set_error(&change->error, status, "%s%s",
			      disk->open.access == change->access ?
			      "the disk is read-only, but the server's release of it failed: " : "",
			      admin_cmd->payload.response.error_message);
		/* The command has replaced any QUERY that was due, and has set multi_writer. */
		set_bit(TRS_DISK_EVENT_PENDING, &disk->flags);
		return false;
	}
	WRITE_ONCE(disk->open.access, change->access);
	trs_disk_emit_event(disk, &event, "the administrator has changed access_mode");
	/* The server has flushed the device. */
	if (change->access == TRS_ACCESS_RO)
		trs_flush_complete(&disk->flush_tracker, trs_flush_start(&disk->flush_tracker));
	return true;
}

static int report_failed_disk(struct trs_disk *disk, struct trs_error *error)
{
	return trs_set_error(error, -EIO, "%s has failed, and needs a remap: %.180s",
			     disk->gendisk->disk_name, disk->reason.text);
}

/* For a disk in TRS_DISK_FAILED. */
void trs_disk_abort_access_change(struct trs_disk *disk)
{
	struct trs_access_change *change = &disk->access_change;

	lockdep_assert_held(&disk->lock);
	if (change->is_pending) {
		change->result = report_failed_disk(disk, &change->error);
		WRITE_ONCE(change->is_pending, false);
	}
}

static int check_change(struct trs_disk *disk, enum trs_access access, struct trs_error *error)
{
	const char *name = disk->gendisk->disk_name;

	if (disk->state == TRS_DISK_FAILED)
		return report_failed_disk(disk, error);
	if (disk->leg)
		return trs_set_error(error, -EBUSY, "%s is a mirror's leg, which stays rw", name);
	if (!trs_protocol_has(disk->session->protocol, TRS_CAP_EPOCHS))
		return trs_set_error(error, -EOPNOTSUPP,
				     "%s is on an RNBD server, which does not support changing access_mode",
				     name);
	if (disk->state == TRS_DISK_REJECTED || !trs_session_is_live(disk->session))
		return trs_set_error(error, -EHOSTUNREACH,
				     "%s cannot reach its export, so its access_mode is unchanged",
				     name);
	if (access == TRS_ACCESS_RW && disk->open.access == TRS_ACCESS_MIGRATION)
		return trs_set_error(error, -EBUSY,
				     "%s becomes rw when the migration's other writer releases the export",
				     name);
	return 0;
}

/* Does nothing if the disk has @access. A release that the server has failed can be repeated. */
static int start_change(struct trs_disk *disk, enum trs_access access, struct trs_error *error)
	__must_hold(&disk->lock)
{
	struct trs_access_change *change = &disk->access_change;
	bool has_failed_release = change->access == TRS_ACCESS_RO && change->result;
	int err;

	if (change->is_pending)
		return access == change->access ? 0 :
		       trs_set_error(error, -EALREADY,
				     "an earlier change of %s still waits for the server",
				     disk->gendisk->disk_name);
	if (access == disk->open.access && !(access == TRS_ACCESS_RO && has_failed_release)) {
		change->result = 0;
		return 0;
	}
	err = check_change(disk, access, error);
	if (err)
		return err;
	if (access == TRS_ACCESS_RO && disk->open.access != TRS_ACCESS_RO) {
		if (!trs_disk_lock_openers(disk, true))
			return trs_set_error(error, -EBUSY,
					     "%s is mounted or claimed, has an open partition, or was opened for writing and has been open since: close it first",
					     disk->gendisk->disk_name);
		set_disk_ro(disk->gendisk, true);
		mutex_unlock(&disk->gendisk->open_mutex);
	}
	*change = (struct trs_access_change) { .is_pending = true, .access = access };
	trs_disk_schedule_open_work(disk);
	return 0;
}

static int wait_for_change(struct trs_disk *disk, struct trs_error *error)
	__must_hold(&disk->lock)
{
	struct trs_access_change *change = &disk->access_change;
	long remaining;

	mutex_unlock(&disk->lock);
	remaining = wait_event_killable_timeout(disk->wait, !READ_ONCE(change->is_pending) ||
						READ_ONCE(disk->session_disk.dying),
						RESPONSE_TIMEOUT);
	mutex_lock(&disk->lock);
	if (!change->is_pending && change->result)
		return trs_set_error(error, change->result, "%s", change->error.text);
	if (!change->is_pending)
		return disk->state == TRS_DISK_FAILED ? report_failed_disk(disk, error) : 0;
	if (remaining)
		return trs_set_error(error, -EINTR, "interrupted by a signal or an unmap");
	return trs_set_error(error, -ETIMEDOUT,
			     "the server did not respond within %d s; the change continues",
			     RESPONSE_TIMEOUT / HZ);
}

/**
 * trs_disk_set_access() - change the access mode of a mapped disk
 * @disk: the disk
 * @access: the new mode. TRS_ACCESS_MIGRATION yields TRS_ACCESS_RW if there is no other writer
 * @error: receives the cause of a failure
 *
 * Context: Process context. Sleeps for up to 26 s, and can be killed.
 * Return: 0 or a negative errno. After -ETIMEDOUT or -EINTR the change continues.
 */
int trs_disk_set_access(struct trs_disk *disk, enum trs_access access, struct trs_error *error)
{
	int err;

	if (test_and_set_bit_lock(TRS_DISK_REMAPPING, &disk->flags))
		return trs_set_error(error, -EALREADY,
				     "a remap or another change of %s is in progress",
				     disk->gendisk->disk_name);
	mutex_lock(&disk->lock);
	err = start_change(disk, access, error) ?: wait_for_change(disk, error);
	mutex_unlock(&disk->lock);
	clear_bit_unlock(TRS_DISK_REMAPPING, &disk->flags);
	return err;
}
