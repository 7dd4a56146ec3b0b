// SPDX-License-Identifier: GPL-2.0-or-later
/* A disk's state machine. */
#include "events.h"
#include "state.h"
#include "trace.h"

static void send_change_uevent(struct trs_disk *disk)
{
	char variable[40];
	char *environment[2] = { disk->error_code ? variable : NULL };

	snprintf(variable, sizeof(variable), "TRS_ERROR_CODE=%s",
		 trs_get_error_code_name(disk->error_code));
	if (disk->gendisk && !test_bit(TRS_DISK_MAPPING, &disk->flags))
		kobject_uevent_env(&disk_to_dev(disk->gendisk)->kobj, KOBJ_CHANGE, environment);
}

static void emit_state_event(struct trs_disk *disk, enum trs_error_code old_error_code)
{
	struct trs_event event = {
		.name = disk->error_code ? "disk_failed" : "disk_remapped",
		.cause = trs_get_error_code_name(disk->error_code ?: old_error_code),
	};

	if (disk->error_code != old_error_code)
		trs_disk_emit_event(disk, &event, "%s", disk->reason.text);
}

/* The only writer of state, error_code and reason. Set disk->handle before TRS_DISK_OPEN. */
void trs_disk_set_state(struct trs_disk *disk, enum trs_disk_state state,
			enum trs_error_code error_code, const char *reason)
{
	enum trs_error_code old_error_code = disk->error_code;
	enum trs_disk_state old_state = disk->state;

	lockdep_assert_held(&disk->lock);
	if (WARN_ONCE(!trs_disk_is_valid_transition(old_state, state),
		      "invalid disk state transition from %d to %d", old_state, state))
		return;
	if (state != old_state || error_code != disk->error_code)
		trace_trs_disk_state(disk, state, error_code);
	disk->error_code = error_code;
	strscpy(disk->reason.text, reason, sizeof(disk->reason.text));
	WRITE_ONCE(disk->state, state);
	if (state == TRS_DISK_FAILED) {
		WRITE_ONCE(disk->handle, 0);
		if (disk->gendisk)
			pr_err("%s: failing all I/O until it is remapped: %s\n",
			       disk->gendisk->disk_name, reason);
	}
	if (state == TRS_DISK_FAILED || old_state == TRS_DISK_FAILED)
		send_change_uevent(disk);
	emit_state_event(disk, old_error_code);
}

void trs_disk_schedule_open_work(struct trs_disk *disk)
{
	mod_delayed_work(trs_recovery_wq, &disk->open_work, 0);
}

/* Schedules a reopen after the server has reported @handle as unknown. Does not sleep. */
void trs_disk_invalidate_handle(struct trs_disk *disk, u32 handle)
{
	if (!handle || READ_ONCE(disk->handle) != handle)
		return;
	WRITE_ONCE(disk->closed_at, jiffies);
	if (cmpxchg(&disk->handle, handle, 0) == handle)
		trs_disk_schedule_open_work(disk);
}

/**
 * trs_disk_get_status() - describe a disk's state for users
 * @disk: the disk
 * @status: receives the state, and a reason unless the disk is open and usable
 *
 * Context: Process context. Takes disk->lock.
 */
void trs_disk_get_status(struct trs_disk *disk, struct trs_disk_status *status)
{
	mutex_lock(&disk->lock);
	*status = (struct trs_disk_status) { disk->state, disk->error_code, disk->reason };
	if (disk->state != TRS_DISK_FAILED && !trs_session_is_live(disk->session)) {
		status->state = TRS_DISK_OPENING;
		trs_set_error(&status->reason, 0, "no path is up");
	} else if (disk->state == TRS_DISK_OPENING ||
		   (disk->state == TRS_DISK_OPEN && !READ_ONCE(disk->handle))) {
		status->state = TRS_DISK_OPENING;
		trs_set_error(&status->reason, 0, "opening the export");
	} else if (disk->state == TRS_DISK_OPEN && trs_disk_has_flag(disk, TRS_DISK_READ_ONLY)) {
		trs_set_error(&status->reason, 0, "the export's device is read-only");
	}
	mutex_unlock(&disk->lock);
}
