// SPDX-License-Identifier: GPL-2.0-or-later
/* Opens the export, reopens it whenever the server has lost the handle, and closes it. */
#include <linux/sched/mm.h>

#include "../../transport/handshake.h"
#include "access_mode.h"
#include "events.h"
#include "../../multipath/client/denial.h"
#include "limits.h"
#include "open.h"
#include "openers.h"
#include "queue.h"
#include "state.h"
#include "throttle.h"

#define RETRY_DELAY		(HZ / 2)
#define CLOSE_TIMEOUT		(10 * HZ)
#define FORCED_CLOSE_TIMEOUT	(3 * HZ)

static void wake_disk(struct trs_session_disk *session_disk)
{
	trs_disk_schedule_open_work(container_of(session_disk, struct trs_disk, session_disk));
}

static void handle_async_event(struct trs_session_disk *session_disk, u32 handle)
{
	struct trs_disk *disk = container_of(session_disk, struct trs_disk, session_disk);
	u32 current_handle = READ_ONCE(disk->handle);

	/* While disk->handle is 0, the event may refer to the handle of an OPEN in flight. */
	if (handle && handle != (current_handle ?:
				 READ_ONCE(disk->command.admin_cmd.request.op.cmd.handle)))
		return;
	/* The event may report a second writer. */
	if (current_handle)
		WRITE_ONCE(session_disk->multi_writer, true);
	set_bit(TRS_DISK_EVENT_PENDING, &disk->flags);
	trs_disk_schedule_open_work(disk);
}

static void complete_command(struct trs_session_admin_cmd *admin_cmd)
{
	struct trs_disk *disk = container_of(admin_cmd, struct trs_disk, command.admin_cmd);

	/* trs_disk_close_export() waits for an RCU grace period before the disk is freed. */
	rcu_read_lock();
	/* Pairs with run_open_work(), which reads the response. */
	smp_store_release(&disk->command.state, TRS_COMMAND_COMPLETED);
	trs_disk_schedule_open_work(disk);
	rcu_read_unlock();
}

static bool is_command_busy(struct trs_disk *disk)
{
	return READ_ONCE(disk->command.state) >= TRS_COMMAND_IN_FLIGHT;
}

/* Unless @needs_tracker, has_unflushed_writes may be outdated, which saves a grace period. */
static struct trs_disk_snapshot take_snapshot(struct trs_disk *disk, bool needs_tracker)
{
	/* Wait for completions that saw the old handle to update flush_tracker. */
	if (needs_tracker)
		synchronize_rcu_expedited();
	return (struct trs_disk_snapshot) {
		.info = &disk->info,
		.state = disk->state,
		.error_code = disk->error_code,
		.access = disk->open.access,
		.max_io = disk->session->max_io,
		.is_write_through = disk->write_through,
		.has_unflushed_writes = trs_flush_is_required(&disk->flush_tracker),
		.is_reset = disk->command.is_reset,
		.readmit = disk->readmit,
	};
}

static void accept_disk_info(struct trs_disk *disk, const struct trs_disk_info *info,
			     const struct trs_cmd *cmd)
{
	bool has_two_writers = le32_to_cpu(info->flags) & TRS_DISK_TWO_WRITERS;
	bool is_reset = disk->command.is_reset;
	struct trs_disk_info old_info = disk->info;

	/* Earlier writes were flushed by a clean stop, or a reset has accepted their loss. */
	if (cmd->code == TRS_OPEN && (is_reset || info->clean_stops != disk->info.clean_stops))
		trs_flush_complete(&disk->flush_tracker, trs_flush_start(&disk->flush_tracker));
	/* First, because udev opens the disk after each of the uevents below. */
	if (disk->gendisk && is_reset)
		trs_disk_reset_openers(disk);
	if (disk->gendisk)
		trs_disk_update_gendisk(disk, info);
	WRITE_ONCE(disk->open.access, trs_disk_get_granted_access(disk->open.access, info));
	disk->info = *info;
	trs_disk_set_limits(disk, &disk->command.admin_cmd.payload.response.limits);
	disk->open.uuid = info->uuid;
	trs_disk_emit_changes(disk, &old_info);
	if (!test_bit(TRS_DISK_EVENT_PENDING, &disk->flags))
		WRITE_ONCE(disk->session_disk.multi_writer, has_two_writers);
	if (cmd->code != TRS_OPEN)
		return;
	clear_bit(TRS_DISK_CLOSED_BY_SERVER, &disk->flags);
	WRITE_ONCE(disk->handle, cmd->handle);
	trs_disk_set_state(disk, TRS_DISK_OPEN, TRS_ERROR_NONE, "");
}

static __le64 get_server_restart_count(const struct trs_disk *disk)
{
	return cpu_to_le64(READ_ONCE(disk->session->server_restart_count));
}

static bool is_response_obsolete(const struct trs_disk *disk)
{
	const struct trs_disk_command *command = &disk->command;

	if (command->admin_cmd.is_cancelled && command->admin_cmd.request.op.status == -ECANCELED)
		return true;
	/* A reset whose caller has stopped waiting was reported to have changed nothing. */
	if (command->is_reset)
		return disk->pending_action != TRS_ACTION_RESET;
	return disk->state == TRS_DISK_FAILED;
}

static void handle_response(struct trs_disk *disk)
{
	struct trs_disk_command *command = &disk->command;
	struct trs_admin_response *response = &command->admin_cmd.payload.response;
	const struct trs_op *op = &command->admin_cmd.request.op;
	struct trs_disk_decision decision;
	struct trs_disk_snapshot snapshot;

	if (op->status == -EOPNOTSUPP && !response->error_message[0])
		snprintf(response->error_message, sizeof(response->error_message),
			 "the server runs RNBD or an older trs, which does not support %s",
			 op->cmd.code == TRS_OPEN ? "access_mode=shared" : "changing access_mode");
	if (op->cmd.code == TRS_SET_ACCESS && !trs_disk_handle_access_response(disk))
		return;
	if (op->status && op->cmd.code != TRS_OPEN) {
		trs_disk_invalidate_handle(disk, op->cmd.handle);
		return;
	}
	/* A pending event may report a denial that is newer than this response. */
	if (!op->status)
		trs_session_set_denied_links(disk->session, &disk->session_disk, response,
					     test_bit(TRS_DISK_EVENT_PENDING, &disk->flags));
	/* A server that no longer knows the session may have crashed. */
	if (le32_to_cpu(response->disk.flags) & TRS_DISK_NO_LOSS_COUNT)
		response->disk.cache_losses = get_server_restart_count(disk);
	snapshot = take_snapshot(disk, !op->status && !command->is_reset &&
				 response->disk.cache_losses != disk->info.cache_losses);
	decision = trs_disk_decide(&snapshot, op->status, response, &command->error);
	command->result = decision.result;
	if (!decision.result)
		accept_disk_info(disk, &response->disk, &op->cmd);
	else if (!decision.keeps_reason)
		trs_disk_set_state(disk, decision.state, decision.error_code, command->error.text);
	if (op->status)
		disk->retry_at = jiffies + RETRY_DELAY;
	if (command->is_reset)
		WRITE_ONCE(disk->pending_action, TRS_ACTION_NONE);
}

static void submit_command(struct trs_disk *disk, u8 code, u32 handle)
{
	struct trs_disk_command *command = &disk->command;
	struct trs_open *open = &command->admin_cmd.payload.request.open;
	struct trs_disk_snapshot snapshot;

	command->is_reset = disk->pending_action == TRS_ACTION_RESET;
	*open = disk->open;
	if (code == TRS_OPEN) {
		snapshot = take_snapshot(disk, !command->is_reset && disk->info.epoch);
		trs_disk_prepare_open(&snapshot, open);
		if (test_and_clear_bit(TRS_DISK_ACCEPTS_LOSS, &disk->flags))
			open->flags |= TRS_OPEN_ACCEPT_LOSS;
	} else if (code == TRS_SET_ACCESS) {
		open->access = disk->access_change.access;
		/* The server may admit another writer before its response arrives. */
		WRITE_ONCE(disk->session_disk.multi_writer, true);
	}
	command->admin_cmd.required_features = 0;
	if (code == TRS_SET_ACCESS || open->access == TRS_ACCESS_SHARED)
		command->admin_cmd.required_features = TRS_FEATURE_SHARED;
	command->admin_cmd.request.op.cmd = (struct trs_cmd) { .code = code, .handle = handle };
	WRITE_ONCE(command->state, TRS_COMMAND_IN_FLIGHT);
	clear_bit(TRS_DISK_EVENT_PENDING, &disk->flags);
	trs_session_submit_admin_cmd(disk->session, &command->admin_cmd);
}

/* For a disk in TRS_DISK_OPEN whose handle has been invalidated. */
static void leave_open_state(struct trs_disk *disk)
{
	struct trs_disk_command *command = &disk->command;

	if (!test_and_clear_bit(TRS_DISK_CLOSED_BY_SERVER, &disk->flags) ||
	    disk->info.cache_losses != get_server_restart_count(disk)) {
		trs_disk_set_state(disk, TRS_DISK_OPENING, TRS_ERROR_NONE, "");
		return;
	}
	command->result = trs_set_error(&command->error, -EPERM,
					"this host was revoked: the server's administrator closed %.160s",
					disk->open.name);
	trs_disk_set_state(disk, TRS_DISK_FAILED, TRS_ERROR_WRITER_REVOKED, command->error.text);
}

static void submit_next_command(struct trs_disk *disk)
{
	u32 handle = READ_ONCE(disk->handle);
	bool needs_reopen;

	if (disk->state == TRS_DISK_OPEN && !handle)
		leave_open_state(disk);
	/* A map makes only one attempt. */
	needs_reopen = !handle && disk->state != TRS_DISK_FAILED && disk->info.logical_block;
	if (disk->pending_action == TRS_ACTION_RESET ||
	    (needs_reopen && time_after_eq(jiffies, disk->retry_at)))
		submit_command(disk, TRS_OPEN, trs_session_alloc_handle(disk->session));
	else if (needs_reopen)
		queue_delayed_work(trs_recovery_wq, &disk->open_work,
				   max_t(long, disk->retry_at - jiffies, 0));
	else if (handle && disk->access_change.is_pending)
		submit_command(disk, TRS_SET_ACCESS, handle);
	else if (handle && test_bit(TRS_DISK_EVENT_PENDING, &disk->flags))
		submit_command(disk, TRS_QUERY, handle);
}

static bool is_revalidated(struct trs_disk *disk)
{
	return !is_command_busy(disk) &&
	       (!READ_ONCE(disk->handle) || !test_bit(TRS_DISK_EVENT_PENDING, &disk->flags));
}

static void run_open_work(struct work_struct *work)
{
	struct trs_disk *disk = container_of(work, struct trs_disk, open_work.work);
	unsigned int noio = memalloc_noio_save();

	mutex_lock(&disk->lock);
	/* Pairs with complete_command(). */
	if (smp_load_acquire(&disk->command.state) == TRS_COMMAND_COMPLETED) {
		if (!is_response_obsolete(disk))
			handle_response(disk);
		WRITE_ONCE(disk->command.state, TRS_COMMAND_IDLE);
	}
	if (!is_command_busy(disk) && !disk->session_disk.dying)
		submit_next_command(disk);
	if (disk->pending_action == TRS_ACTION_REVALIDATE && is_revalidated(disk))
		WRITE_ONCE(disk->pending_action, TRS_ACTION_NONE);
	if (disk->state == TRS_DISK_FAILED)
		trs_disk_abort_access_change(disk);
	if (disk->gendisk) {
		trs_disk_update_read_only(disk);
		trs_queue_restart(disk);
	}
	trs_disk_emit_timeout(disk);
	mutex_unlock(&disk->lock);
	wake_up_all(&disk->wait);
	memalloc_noio_restore(noio);
}

void trs_disk_open_init(struct trs_disk *disk, const struct trs_map_config *config)
{
	strscpy(disk->open.name, config->export, sizeof(disk->open.name));
	disk->open.uuid = config->uuid;
	disk->open.access = config->access;
	disk->readmit = config->readmit;
	disk->open.mapping_id = cpu_to_le32(trs_session_alloc_handle(disk->session));
	disk->session_disk.no_path_timeout = config->no_path_timeout;
	disk->session_disk.wake = wake_disk;
	disk->session_disk.async_event = handle_async_event;
	disk->command.admin_cmd.request.session_disk = &disk->session_disk;
	disk->command.admin_cmd.done = complete_command;
	disk->closed_at = jiffies;
	disk->retry_at = jiffies;
	mutex_init(&disk->lock);
	init_waitqueue_head(&disk->wait);
	INIT_DELAYED_WORK(&disk->open_work, run_open_work);
	trs_session_add_disk(disk->session, &disk->session_disk);
}

/*
 * For a dying disk with no I/O, while abort_work runs. Fails if the server reports an error or,
 * unless @force is set, does not confirm that the writer slot is free.
 */
int trs_disk_close_export(struct trs_disk *disk, bool force, struct trs_error *error)
{
	struct trs_open open = disk->open;
	int err;

	/* A CLOSE ignores the mode, but an older server closes the link on an unknown one. */
	if (open.access == TRS_ACCESS_SHARED)
		open.access = TRS_ACCESS_RW;
	wait_event_idle(disk->wait, !is_command_busy(disk));
	trs_session_remove_disk(disk->session, &disk->session_disk);
	synchronize_rcu_expedited();
	cancel_delayed_work_sync(&disk->open_work);
	if (disk->command.state == TRS_COMMAND_UNUSED)
		return 0;
	err = trs_session_async_close(disk->session, disk->handle, &open,
				      force ? FORCED_CLOSE_TIMEOUT : CLOSE_TIMEOUT, error);
	if (disk->open.access == TRS_ACCESS_RO ||
	    (err == -ETIMEDOUT && (force || disk->error_code == TRS_ERROR_WRITER_REVOKED)))
		return 0;
	if (!err && !force && disk->state == TRS_DISK_REJECTED && disk->command.result == -ENOENT)
		return trs_set_error(error, -ENOENT,
				     "the server has no export %.128s now, so its record keeps this host as a writer",
				     disk->open.name);
	return err;
}
