// SPDX-License-Identifier: GPL-2.0-or-later
/*
 * The admin commands RESERVATION and LABEL, which act on a disk's handle. A disk sends one at a
 * time, which waits for a path and a handle, and fails, as a write does.
 */
#include "../../transport/handshake.h"
#include "handle_command.h"
#include "queue.h"
#include "state.h"

/*
 * A forced unmap frees a disk that is still open. This lock protects the way from a gendisk to its
 * disk, and caller_count and is_in_flight, which delay the free.
 */
static DEFINE_SPINLOCK(lifetime_lock);

/* Returns NULL after an unmap. */
struct trs_disk *trs_disk_get_from_bdev(struct block_device *bdev)
{
	struct trs_disk *disk;

	spin_lock_irq(&lifetime_lock);
	disk = bdev->bd_disk->private_data;
	if (disk)
		disk->handle_command.caller_count++;
	spin_unlock_irq(&lifetime_lock);
	return disk;
}

void trs_disk_put(struct trs_disk *disk)
{
	spin_lock_irq(&lifetime_lock);
	disk->handle_command.caller_count--;
	wake_up_all(&disk->wait);
	spin_unlock_irq(&lifetime_lock);
}

static void complete_command(struct trs_session_admin_cmd *admin_cmd)
{
	struct trs_disk *disk = container_of(admin_cmd, struct trs_disk, handle_command.admin_cmd);
	unsigned long flags;

	spin_lock_irqsave(&lifetime_lock, flags);
	/* Pairs with is_command_done(). */
	smp_store_release(&disk->handle_command.is_in_flight, false);
	wake_up_all(&disk->wait);
	spin_unlock_irqrestore(&lifetime_lock, flags);
}

static bool is_command_done(struct trs_disk *disk)
{
	/* Pairs with complete_command(), so that the response is visible. */
	return !smp_load_acquire(&disk->handle_command.is_in_flight);
}

/*
 * Returns 0 once the command has completed, or -EINTR. When the disk's I/O fails or the caller is
 * killed, the command is not sent again, but a copy that was sent needs its response or its fence.
 */
static int wait_for_command(struct trs_disk *disk)
{
	int err = wait_event_killable(disk->wait, is_command_done(disk) ||
				      trs_queue_check_ready(disk) == BLK_STS_IOERR);

	if (is_command_done(disk))
		return 0;
	trs_session_cancel_admin_cmd(disk->session, &disk->handle_command.admin_cmd);
	return err || wait_event_killable(disk->wait, is_command_done(disk)) ? -EINTR : 0;
}

/* Returns the server's status, -EINTR, or -EIO if the disk's I/O fails. */
static int send_command(struct trs_disk *disk, u8 code, const void *request, size_t request_size)
{
	struct trs_session_admin_cmd *admin_cmd = &disk->handle_command.admin_cmd;
	struct trs_op *op = &admin_cmd->request.op;
	blk_status_t status;
	int err;

	lockdep_assert_held(&disk->handle_command.lock);
	/* The command of a caller that was killed must not be overtaken. */
	if (wait_for_command(disk))
		return -EINTR;
	memset(&admin_cmd->payload.response, 0, sizeof(admin_cmd->payload.response));
	err = wait_event_killable(disk->wait,
				  (status = trs_queue_check_ready(disk)) != BLK_STS_RESOURCE);
	if (err || status)
		return err ? -EINTR : -EIO;
	memset(&admin_cmd->payload.request, 0, sizeof(admin_cmd->payload.request));
	memcpy(&admin_cmd->payload.request, request, request_size);
	admin_cmd->required_features = code == TRS_LABEL ? TRS_FEATURE_LABEL :
							   TRS_FEATURE_RESERVATIONS;
	op->cmd = (struct trs_cmd) { .code = code, .handle = READ_ONCE(disk->handle) };
	WRITE_ONCE(disk->handle_command.is_in_flight, true);
	trs_session_submit_admin_cmd(disk->session, admin_cmd);
	if (wait_for_command(disk))
		return -EINTR;
	if (op->status == -ESTALE)
		trs_disk_invalidate_handle(disk, op->cmd.handle);
	return op->status == -ECANCELED ? -EIO : op->status;
}

/* Returns as send_command(). The response is valid until the caller drops handle_command.lock. */
int trs_disk_run_handle_command(struct trs_disk *disk, u8 code, const void *request,
				size_t request_size)
{
	int status;

	do {
		status = send_command(disk, code, request, request_size);
	} while (status == -ESTALE);
	return status;
}

void trs_handle_command_init(struct trs_disk *disk)
{
	struct trs_session_admin_cmd *admin_cmd = &disk->handle_command.admin_cmd;

	mutex_init(&disk->handle_command.lock);
	admin_cmd->request.session_disk = &disk->session_disk;
	admin_cmd->done = complete_command;
}

static bool is_disk_unused(struct trs_disk *disk)
{
	bool is_unused;

	spin_lock_irq(&lifetime_lock);
	is_unused = !disk->handle_command.caller_count && !disk->handle_command.is_in_flight;
	spin_unlock_irq(&lifetime_lock);
	return is_unused;
}

/* For a dying disk that can no longer be opened, while abort_work runs. */
void trs_handle_command_exit(struct trs_disk *disk)
{
	spin_lock_irq(&lifetime_lock);
	if (disk->gendisk)
		disk->gendisk->private_data = NULL;
	spin_unlock_irq(&lifetime_lock);
	wait_event_idle(disk->wait, is_disk_unused(disk));
}
