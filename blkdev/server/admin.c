// SPDX-License-Identifier: GPL-2.0-or-later
/*
 * The administrator's commands that change an export's metadata, or depend on its writers.
 *
 * A frozen state_dir or a stalled device can block a command indefinitely, so it runs in a worker.
 * The caller waits for at most TRS_ADMIN_TIMEOUT; the worker continues after that.
 */
#include <linux/slab.h>

#include "../../multipath/server/dispatch.h"
#include "access_mode.h"
#include "admin.h"
#include "cache.h"
#include "export.h"
#include "metadata.h"
#include "registry.h"
#include "reservation.h"
#include "reservation_rules.h"
#include "state.h"
#include "writer_table.h"
#include "writers.h"

struct metadata_command {
	struct work_struct work;
	struct kref ref;
	struct trs_export *export;
	int (*edit_metadata)(struct metadata_command *command, struct trs_export_metadata *next);
	bool needs_barrier;
	uuid_t host_id;		/* nil for all hosts */
	bool is_stored;
	bool is_done;
	int err;
	struct trs_error error;
};

static int revoke_writers(struct metadata_command *command, struct trs_export_metadata *next)
{
	const struct trs_export *export = command->export;
	int err = trs_revoke_writers(next, &command->host_id);
	const struct trs_writer *writer;

	if (err == -EUSERS)
		return trs_set_error(&command->error, err,
				     "export %.128s has the maximum of %d revoked hosts: readmit one first",
				     export->name, TRS_MAX_REVOKED_HOSTS);
	if (err)
		return trs_set_error(&command->error, err,
				     "host %pUb is not a writer of export %.128s",
				     &command->host_id, export->name);
	for (writer = export->metadata.writers;
	     writer < trs_get_writers_end(&export->metadata); writer++) {
		if (!trs_find_writer_by_epoch(next, writer->epoch))
			pr_info("export %s: revoking host %pUb\n", export->name, &writer->host_id);
	}
	return 0;
}

static int readmit_hosts(struct metadata_command *command, struct trs_export_metadata *next)
{
	int err = trs_readmit_hosts(next, &command->host_id);

	return err ? trs_set_error(&command->error, err,
				   "host %pUb is not revoked from export %.128s",
				   &command->host_id, command->export->name) : 0;
}

static int acknowledge_loss(struct metadata_command *command, struct trs_export_metadata *next)
{
	next->acknowledged_losses = next->cache_losses;
	return 0;
}

static int clear_reservation(struct metadata_command *command, struct trs_export_metadata *next)
{
	trs_clear_reservation(next->reservation);
	return 0;
}

static int make_read_only(struct metadata_command *command, struct trs_export_metadata *next)
{
	return trs_change_read_only(command->export, true, &command->error);
}

static int make_writable(struct metadata_command *command, struct trs_export_metadata *next)
{
	return trs_change_read_only(command->export, false, &command->error);
}

static int enable_sharing(struct metadata_command *command, struct trs_export_metadata *next)
{
	return trs_change_shared(command->export, true, &command->error);
}

static int disable_sharing(struct metadata_command *command, struct trs_export_metadata *next)
{
	return trs_change_shared(command->export, false, &command->error);
}

static int store_command(struct metadata_command *command)
{
	struct trs_export *export = command->export;
	__le32 generation = export->metadata.reservation->generation;
	struct trs_export_metadata *next = trs_metadata_copy(export);
	int err = next ? command->edit_metadata(command, next) : -ENOMEM;

	if (!err && !trs_metadata_equal(next, &export->metadata))
		err = trs_writers_commit(export, next, &command->error);
	if (!err && export->metadata.reservation->generation != generation)
		trs_reservation_apply_change(export, TRS_RESERVATION_CLEAR, NULL);
	kfree(next);
	return err;
}

static int run_command(struct metadata_command *command)
{
	struct trs_export *export = command->export;
	__le64 cache_losses = READ_ONCE(export->cache_losses);
	int err = -ENOENT;

	trs_export_lock_writers(export);
	/* Once the export is not active, another export may own its metadata file. */
	if (trs_export_is_active(export))
		err = store_command(command);
	if (!err && command->needs_barrier)
		trs_cache_start_barrier(export);
	trs_export_unlock_writers(export);
	if (err || !command->needs_barrier)
		return err;

	WRITE_ONCE(command->is_stored, true);
	err = trs_cache_wait_for_barrier(export, cache_losses, &command->error);
	trs_export_lock_writers(export);
	if (!err && trs_export_is_active(export) && !trs_metadata_has_writer(&export->metadata))
		err = trs_cache_mark_clean(export, &command->error);
	trs_export_unlock_writers(export);
	return err;
}

static void free_command(struct kref *ref)
{
	struct metadata_command *command = container_of(ref, struct metadata_command, ref);

	trs_export_put(command->export);
	kfree(command);
}

static void run_command_work(struct work_struct *work)
{
	struct metadata_command *command = container_of(work, struct metadata_command, work);

	command->err = run_command(command);
	/* Pairs with is_command_done(). */
	smp_store_release(&command->is_done, true);
	wake_up_all(&command->export->wait);
	kref_put(&command->ref, free_command);
}

static bool is_command_done(struct metadata_command *command)
{
	/* Pairs with run_command_work(). */
	return smp_load_acquire(&command->is_done);
}

/* Also returns when the export is removed, since the removal waits for its sysfs files. */
static int wait_for_command(struct metadata_command *command, struct trs_error *error)
{
	struct trs_export *export = command->export;
	long remaining = wait_event_killable_timeout(export->wait, is_command_done(command) ||
						     !trs_export_is_active(export),
						     TRS_ADMIN_TIMEOUT);

	if (is_command_done(command)) {
		*error = command->error;
		return command->err;
	}
	if (remaining < 0)
		return trs_set_error(error, -EINTR,
				     "interrupted by a signal; the command continues");
	if (remaining)
		return trs_set_error(error, -ENOENT,
				     "export %.128s was removed during the command", export->name);
	if (READ_ONCE(command->is_stored))
		return trs_set_error(error, -ETIMEDOUT,
				     "the writer stays revoked, but its writes to %.100s were not completed and flushed within %d s and may still change the disk",
				     export->device, TRS_ADMIN_TIMEOUT / HZ);
	return trs_set_error(error, -ETIMEDOUT,
			     "the metadata write to state_dir %.128s did not complete within %d s; the change applies when it completes",
			     trs_server->state_dir, TRS_ADMIN_TIMEOUT / HZ);
}

static int submit_command(struct trs_export *export, const uuid_t *host_id,
			  int (*edit_metadata)(struct metadata_command *,
					       struct trs_export_metadata *),
			  struct trs_error *error)
{
	struct metadata_command *command = kzalloc(sizeof(*command), GFP_KERNEL);
	int err;

	if (!command)
		return -ENOMEM;
	kref_get(&export->ref);
	command->export = export;
	command->edit_metadata = edit_metadata;
	command->needs_barrier = edit_metadata == revoke_writers;
	command->host_id = *host_id;
	kref_init(&command->ref);
	kref_get(&command->ref);
	INIT_WORK(&command->work, run_command_work);
	queue_work(trs_admin_wq, &command->work);
	err = wait_for_command(command, error);
	kref_put(&command->ref, free_command);
	return err;
}

/**
 * trs_export_revoke() - take write access from a host until it is readmitted
 * @export: the export
 * @host_id: the writer's host, or the nil UUID for all writers
 * @error: receives the message of a failure
 *
 * Context: Process context. Sleeps for at most TRS_ADMIN_TIMEOUT.
 * Return: 0 once the device has been flushed and the writers cannot modify it, or a negative
 * errno. After -ETIMEDOUT the command continues.
 */
int trs_export_revoke(struct trs_export *export, const uuid_t *host_id, struct trs_error *error)
{
	return submit_command(export, host_id, revoke_writers, error);
}

/**
 * trs_export_readmit() - allow a revoked host to become a writer again
 * @export: the export
 * @host_id: the host, or the nil UUID for all revoked hosts
 * @error: receives the message of a failure
 *
 * Context: Process context. Sleeps for at most TRS_ADMIN_TIMEOUT.
 * Return: 0 once the change is on stable storage, or a negative errno.
 */
int trs_export_readmit(struct trs_export *export, const uuid_t *host_id, struct trs_error *error)
{
	return submit_command(export, host_id, readmit_hosts, error);
}

/**
 * trs_export_set_read_only() - change an export's access_mode
 * @export: the export, which must have no writer to become read-only
 * @is_read_only: the new mode
 * @error: receives the message of a failure
 *
 * Context: Process context. Sleeps for at most TRS_ADMIN_TIMEOUT.
 * Return: 0 or a negative errno.
 */
int trs_export_set_read_only(struct trs_export *export, bool is_read_only, struct trs_error *error)
{
	return submit_command(export, &uuid_null, is_read_only ? make_read_only : make_writable,
			      error);
}

/**
 * trs_export_set_shared() - change whether an export admits shared writers
 * @export: the export, which must have none to stop admitting them
 * @is_shared: the new value
 * @error: receives the message of a failure
 *
 * Context: Process context. Sleeps for at most TRS_ADMIN_TIMEOUT.
 * Return: 0 or a negative errno.
 */
int trs_export_set_shared(struct trs_export *export, bool is_shared, struct trs_error *error)
{
	return submit_command(export, &uuid_null, is_shared ? enable_sharing : disable_sharing,
			      error);
}

/**
 * trs_export_acknowledge_loss() - clear an export's data_loss
 * @export: the export
 * @error: receives the message of a failure
 *
 * Context: Process context. Sleeps for at most TRS_ADMIN_TIMEOUT.
 * Return: 0 once the change is on stable storage, or a negative errno.
 */
int trs_export_acknowledge_loss(struct trs_export *export, struct trs_error *error)
{
	return submit_command(export, &uuid_null, acknowledge_loss, error);
}

/**
 * trs_export_clear_reservation() - remove an export's reservation and all registered keys
 * @export: the export
 * @error: receives the message of a failure
 *
 * Context: Process context. Sleeps for at most TRS_ADMIN_TIMEOUT.
 * Return: 0 once the change is on stable storage, or a negative errno.
 */
int trs_export_clear_reservation(struct trs_export *export, struct trs_error *error)
{
	return submit_command(export, &uuid_null, clear_reservation, error);
}
