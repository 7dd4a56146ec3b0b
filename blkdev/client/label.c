// SPDX-License-Identifier: GPL-2.0-or-later
/* Reads and writes a leg's label, which its server keeps in the export's metadata. */
#include "handle_command.h"
#include "label.h"
#include "mirror.h"

static_assert(sizeof(struct trs_mirror_label) <= TRS_LABEL_SIZE);

static int describe_status(struct trs_disk *disk, int status, struct trs_error *error)
{
	const char *message = disk->handle_command.admin_cmd.payload.response.error_message;

	if (status == -EOPNOTSUPP)
		message = "the server cannot hold a mirror's leg: it is RNBD or an older trs";
	else if (status == -EINTR)
		message = "interrupted";
	return trs_set_error(error, status, "cannot access the label: %.200s",
			     *message ? message : "the export is unavailable");
}

/* A write is durable when it succeeds. After a failure it may still take effect. */
int trs_leg_transfer_label(struct trs_mirror_leg *leg, enum trs_label_action action,
			   struct trs_mirror_label *label, struct trs_error *error)
{
	struct trs_handle_command *command = &leg->disk->handle_command;
	struct trs_label_request request = { .action = action };
	int err = mutex_lock_killable(&command->lock);

	if (err)
		return err;
	request.sequence = cpu_to_le64(++leg->label_sequence);
	if (action == TRS_LABEL_WRITE)
		memcpy(request.label, label, sizeof(*label));
	err = trs_disk_run_handle_command(leg->disk, TRS_LABEL, &request, sizeof(request));
	if (err)
		describe_status(leg->disk, err, error);
	else if (action == TRS_LABEL_READ)
		memcpy(label, command->admin_cmd.payload.response.label, sizeof(*label));
	mutex_unlock(&command->lock);
	return err;
}

void trs_leg_run_label_work(struct work_struct *work)
{
	struct trs_mirror_leg *leg = container_of(work, struct trs_mirror_leg, label_work);
	struct trs_mirror *mirror = leg->mirror;
	struct trs_mirror_label label;
	struct trs_error error = { };
	int err;

	spin_lock_irq(&trs_mirror_lock);
	if (!trs_leg_needs_label_write(leg))
		goto unlock;
	label = mirror->label;
	label.leg_index = leg->index;
	label.in_sync_mask = mirror->quorum.proposed_mask;
	label.generation = cpu_to_le64(mirror->quorum.generation);
	spin_unlock_irq(&trs_mirror_lock);

	trs_finalize_label(&label);
	err = trs_leg_transfer_label(leg, TRS_LABEL_WRITE, &label, &error);
	if (err)
		pr_warn_ratelimited("%s: %s\n", leg->disk->gendisk->disk_name, error.text);

	spin_lock_irq(&trs_mirror_lock);
	if (err)
		leg->has_recent_error = true;
	else
		trs_quorum_record_store(&mirror->quorum, leg->index, le64_to_cpu(label.generation));
	trs_mirror_update(mirror);
unlock:
	spin_unlock_irq(&trs_mirror_lock);
}

/**
 * trs_leg_read_label() - read a leg's label from its server
 * @leg: the leg
 * @label: receives it, or zeroes if the export has none; it is not validated
 *
 * Context: Process context. Waits as I/O does, and can be killed.
 * Return: 0 or a negative errno.
 */
int trs_leg_read_label(struct trs_mirror_leg *leg, struct trs_mirror_label *label)
{
	struct trs_error error;

	return trs_leg_transfer_label(leg, TRS_LABEL_READ, label, &error);
}

/**
 * trs_leg_write_label() - write the label of a leg that is not attached
 * @leg: the leg
 * @label: the label
 * @error: receives the cause of a failure
 *
 * Context: Process context. Waits as I/O does, and can be killed.
 * Return: 0 or a negative errno.
 */
int trs_leg_write_label(struct trs_mirror_leg *leg, struct trs_mirror_label *label,
			struct trs_error *error)
{
	int err;

	if (!trs_is_label_valid(label))
		return trs_set_error(error, -EINVAL, "the label is invalid");
	if (mutex_lock_killable(&leg->attach_lock))
		return -EINTR;
	err = leg->mirror ? trs_set_error(error, -EBUSY, "the leg is attached") :
			    trs_leg_transfer_label(leg, TRS_LABEL_WRITE, label, error);
	mutex_unlock(&leg->attach_lock);
	return err;
}
