// SPDX-License-Identifier: GPL-2.0-or-later
/* The lifetime of mirrors and legs, and trsctl's commands to a leg. */
#include <linux/bitops.h>
#include <linux/slab.h>

#include "label.h"
#include "mirror.h"
#include "mirror_control.h"
#include "state.h"

static LIST_HEAD(mirrors);

/* For a disk whose export is open, before it has a gendisk. */
int trs_leg_create(struct trs_disk *disk, struct trs_error *error)
{
	struct trs_mirror_label label;
	struct trs_mirror_leg *leg;

	if (disk->open.access != TRS_ACCESS_RW)
		return trs_set_error(error, -EINVAL, "mirror_leg=1 requires access_mode=rw");
	leg = kzalloc(sizeof(*leg), GFP_KERNEL);
	if (!leg)
		return -ENOMEM;
	disk->leg = leg;
	leg->disk = disk;
	mutex_init(&leg->attach_lock);
	INIT_WORK(&leg->label_work, trs_leg_run_label_work);
	leg->workqueue = alloc_ordered_workqueue("trs_label", WQ_MEM_RECLAIM);
	if (!leg->workqueue)
		return -ENOMEM;
	/* Fails if the server has no labels. */
	return trs_leg_transfer_label(leg, TRS_LABEL_READ, &label, error);
}

/* Call before the disk fails its requests, which no label would record. */
void trs_leg_begin_unmap(struct trs_mirror_leg *leg)
{
	spin_lock_irq(&trs_mirror_lock);
	leg->is_unmapping = true;
	if (leg->state == TRS_LEG_IN_SYNC)
		trs_mirror_abort(leg->mirror);
	else if (leg->mirror)
		trs_mirror_update(leg->mirror);
	spin_unlock_irq(&trs_mirror_lock);
}

/* For a dying disk, while abort_work runs. */
void trs_leg_drain(struct trs_mirror_leg *leg)
{
	flush_work(&leg->label_work);
}

/* For a disk with no requests, no open_work and no sysfs files. */
void trs_leg_destroy(struct trs_mirror_leg *leg)
{
	struct trs_mirror *mirror = leg->mirror;
	bool is_last_leg = false;

	if (leg->workqueue)
		destroy_workqueue(leg->workqueue);
	spin_lock_irq(&trs_mirror_lock);
	if (mirror) {
		mirror->legs[leg->index] = NULL;
		is_last_leg = !memchr_inv(mirror->legs, 0, sizeof(mirror->legs));
	}
	if (is_last_leg)
		list_del(&mirror->node);
	spin_unlock_irq(&trs_mirror_lock);
	if (is_last_leg) {
		cancel_delayed_work_sync(&mirror->retry_work);
		kfree(mirror);
	}
	kfree(leg);
}

static struct trs_mirror *find_mirror(const char *name)
{
	struct trs_mirror *mirror;

	list_for_each_entry(mirror, &mirrors, node) {
		if (!strcmp(mirror->label.name, name))
			return mirror;
	}
	return NULL;
}

/*
 * Such a leg must not complete the quorum of a host that was fenced. While the mirror has a quorum,
 * a later epoch that was only reserved belongs to a start that failed.
 */
static bool has_later_start(const struct trs_mirror *mirror, const struct trs_mirror_label *label)
{
	return le64_to_cpu(label->generation) > mirror->quorum.generation ||
	       (mirror->state == TRS_MIRROR_BLOCKED &&
		le64_to_cpu(label->promised_epoch) > le64_to_cpu(mirror->label.promised_epoch));
}

static int check_membership(const struct trs_mirror *mirror, const struct trs_mirror_label *label,
			    bool is_replacement, struct trs_error *error)
{
	enum trs_membership membership = trs_get_membership(&mirror->label, label);

	if (membership == TRS_LEG_IS_FOREIGN)
		return trs_set_error(error, -EMEDIUMTYPE, "it belongs to another mirror named %s",
				     label->name);
	if (membership == TRS_LEG_HAS_DIVERGED)
		return trs_set_error(error, -EUCLEAN,
				     "it has diverged: it may have writes that a forced start left out");
	if (membership == TRS_LEG_IS_REPLACED && !is_replacement)
		return trs_set_error(error, -EMEDIUMTYPE, "it has been replaced by another leg");
	if (mirror->legs[label->leg_index])
		return trs_set_error(error, -EEXIST, "leg %u of mirror %s is attached already",
				     label->leg_index, label->name);
	if (mirror->state == TRS_MIRROR_ABORTED)
		return trs_set_error(error, -EIO, "mirror %s is stopped", label->name);
	if (has_later_start(mirror, label))
		return trs_set_error(error, -EPERM, "another host has started mirror %s since",
				     label->name);
	if ((mirror->quorum.required_mask & BIT(label->leg_index)) &&
	    (is_replacement || label->generation != mirror->label.generation))
		return trs_set_error(error, -ESTALE, "its label has generation %llu, expected %llu",
				     le64_to_cpu(label->generation),
				     le64_to_cpu(mirror->label.generation));
	return 0;
}

/* Uses *@new_mirror, and sets it to NULL, if this is the mirror's first leg. */
static int add_leg(struct trs_mirror_leg *leg, const struct trs_mirror_label *label,
		   bool is_replacement, struct trs_mirror **new_mirror, struct trs_error *error)
{
	struct trs_mirror *mirror = find_mirror(label->name);
	unsigned int index = label->leg_index;
	int err;

	if (leg->is_unmapping)
		return -ENODEV;
	if (!mirror && (is_replacement || !(label->in_sync_mask & BIT(index))))
		return trs_set_error(error, -ESRCH, "the first leg of mirror %s must be in sync",
				     label->name);
	if (!mirror) {
		mirror = *new_mirror;
		*new_mirror = NULL;
		mirror->label = *label;
		mirror->timeout = TRS_UNLIMITED;
		trs_quorum_init(&mirror->quorum, label);
		INIT_DELAYED_WORK(&mirror->retry_work, trs_mirror_run_retry_work);
		list_add(&mirror->node, &mirrors);
	}
	err = check_membership(mirror, label, is_replacement, error);
	if (err)
		return err;
	leg->mirror = mirror;
	leg->index = index;
	mirror->legs[index] = leg;
	if (is_replacement) {
		mirror->label.leg_ids[index] = label->leg_ids[index];
		trs_quorum_propose(&mirror->quorum, mirror->quorum.proposed_mask);
	}
	trs_leg_change_state(leg, mirror->quorum.required_mask & BIT(index) ? TRS_LEG_IN_SYNC :
									      TRS_LEG_FAILED);
	trs_mirror_update(mirror);
	return 0;
}

static int attach_leg(struct trs_mirror_leg *leg, bool is_replacement, struct trs_error *error)
{
	struct trs_mirror *new_mirror;
	struct trs_mirror_label label;
	int err;

	if (leg->mirror)
		return trs_set_error(error, -EALREADY, "the leg is attached already");
	err = trs_leg_transfer_label(leg, TRS_LABEL_READ, &label, error);
	if (err)
		return err;
	if (!trs_is_label_valid(&label))
		return trs_set_error(error, -EMEDIUMTYPE, "it has no mirror label");
	new_mirror = kzalloc(sizeof(*new_mirror), GFP_KERNEL);
	if (!new_mirror)
		return -ENOMEM;
	spin_lock_irq(&trs_mirror_lock);
	err = add_leg(leg, &label, is_replacement, &new_mirror, error);
	spin_unlock_irq(&trs_mirror_lock);
	kfree(new_mirror);
	return err;
}

static int check_state(const struct trs_mirror_leg *leg, enum trs_leg_state expected_state,
		       struct trs_error *error)
{
	if (leg->mirror->state == TRS_MIRROR_ABORTED)
		return trs_set_error(error, -EIO, "mirror %s is stopped", leg->mirror->label.name);
	if (leg->state != expected_state)
		return trs_set_error(error, -ESTALE, "leg_state is %s, expected %s",
				     trs_get_leg_state_name(leg->state),
				     trs_get_leg_state_name(expected_state));
	return 0;
}

static int rebuild_leg(struct trs_mirror_leg *leg, struct trs_error *error)
{
	int err = check_state(leg, TRS_LEG_FAILED, error);

	if (err)
		return err;
	leg->has_recent_error = false;
	trs_leg_change_state(leg, TRS_LEG_REBUILDING);
	return 0;
}

static int promote_leg(struct trs_mirror_leg *leg, struct trs_error *error)
{
	int err = check_state(leg, TRS_LEG_REBUILDING, error);

	if (err)
		return err;
	leg->has_io_error = false;
	leg->mirror->quorum.required_mask |= BIT(leg->index);
	trs_leg_change_state(leg, TRS_LEG_IN_SYNC);
	return 0;
}

static int fail_leg(struct trs_mirror_leg *leg, struct trs_error *error)
{
	unsigned int other_legs = trs_mirror_get_available_mask(leg->mirror) & ~BIT(leg->index);
	struct trs_quorum quorum = leg->mirror->quorum;

	trs_quorum_update(&quorum, other_legs);
	if (leg->state == TRS_LEG_IN_SYNC && trs_quorum_is_blocked(&quorum, other_legs))
		return trs_set_error(error, -EBUSY, "mirror %s has no quorum without this leg",
				     leg->mirror->label.name);
	leg->has_recent_error = true;
	return 0;
}

static int abort_mirror(struct trs_mirror_leg *leg, struct trs_error *error)
{
	trs_mirror_abort(leg->mirror);
	return 0;
}

/* Reopens the export with TRS_OPEN_ACCEPT_LOSS. */
static int acknowledge_loss(struct trs_mirror_leg *leg, struct trs_error *error)
{
	set_bit(TRS_DISK_ACCEPTS_LOSS, &leg->disk->flags);
	trs_disk_invalidate_handle(leg->disk, READ_ONCE(leg->disk->handle));
	return 0;
}

/* md has no setting for this, and scans an array for partitions at its first open. */
static int hide_partitions(struct trs_mirror_leg *leg, struct trs_error *error)
{
	char name[sizeof(TRS_MIRROR_DISK_PREFIX) + sizeof(leg->mirror->label.name)];
	struct device *device;

	snprintf(name, sizeof(name), TRS_MIRROR_DISK_PREFIX "%s", leg->mirror->label.name);
	device = class_find_device_by_name(disk_to_dev(leg->disk->gendisk)->class, name);
	if (!device)
		return trs_set_error(error, -ENODEV, "the array %s does not exist", name);
	dev_to_disk(device)->flags |= GENHD_FL_NO_PART;
	put_device(device);
	return 0;
}

static const struct {
	const char *name;
	int (*run)(struct trs_mirror_leg *leg, struct trs_error *error);
} locked_commands[] = {
	{ "rebuild", rebuild_leg },
	{ "promote", promote_leg },
	{ "fail", fail_leg },
	{ "abort", abort_mirror },
	{ "acknowledge", acknowledge_loss },
};

static int check_attached(const struct trs_mirror_leg *leg, struct trs_error *error)
{
	return leg->mirror ? 0 : trs_set_error(error, -ESRCH, "the leg is not attached");
}

static int run_locked_command(struct trs_mirror_leg *leg, unsigned int index,
			      struct trs_error *error)
{
	int err;

	spin_lock_irq(&trs_mirror_lock);
	err = check_attached(leg, error) ?: locked_commands[index].run(leg, error);
	if (!err)
		trs_mirror_update(leg->mirror);
	spin_unlock_irq(&trs_mirror_lock);
	return err;
}

/**
 * trs_leg_run_command() - run a command that was written to mirror/control
 * @leg: the leg
 * @command: its name
 * @error: receives the cause of a failure
 *
 * Context: Process context. May read the label.
 * Return: 0 or a negative errno.
 */
int trs_leg_run_command(struct trs_mirror_leg *leg, const char *command, struct trs_error *error)
{
	bool is_replacement = !strcmp(command, "replace");
	unsigned int index;
	int err;

	for (index = 0; index < ARRAY_SIZE(locked_commands); index++) {
		if (!strcmp(command, locked_commands[index].name))
			return run_locked_command(leg, index, error);
	}
	if (!strcmp(command, "hide_partitions"))
		return check_attached(leg, error) ?: hide_partitions(leg, error);
	if (!is_replacement && strcmp(command, "attach"))
		return trs_set_error(error, -EINVAL, "unknown command \"%.64s\"", command);
	mutex_lock(&leg->attach_lock);
	err = attach_leg(leg, is_replacement, error);
	mutex_unlock(&leg->attach_lock);
	return err;
}

/**
 * trs_leg_set_timeout() - set how long the leg's mirror may be blocked before it is aborted
 * @leg: the leg
 * @seconds: the timeout, or %TRS_UNLIMITED
 * @error: receives the cause of a failure
 *
 * Context: Process context.
 * Return: 0 or a negative errno.
 */
int trs_leg_set_timeout(struct trs_mirror_leg *leg, int seconds, struct trs_error *error)
{
	int err;

	spin_lock_irq(&trs_mirror_lock);
	err = check_attached(leg, error);
	if (!err)
		leg->mirror->timeout = seconds;
	spin_unlock_irq(&trs_mirror_lock);
	return err;
}

/**
 * trs_leg_get_status() - describe a leg and its mirror for users
 * @leg: the leg
 * @status: receives the description
 *
 * Context: Process context.
 */
void trs_leg_get_status(struct trs_mirror_leg *leg, struct trs_leg_status *status)
{
	spin_lock_irq(&trs_mirror_lock);
	*status = (struct trs_leg_status) {
		.mirror_state = leg->mirror ? trs_get_mirror_state_name(leg->mirror->state) : "",
		.leg_state = trs_get_leg_state_name(leg->state),
		.index = leg->mirror ? leg->index : -1,
		.has_io_error = leg->has_io_error,
		.timeout = leg->mirror ? leg->mirror->timeout : TRS_UNLIMITED,
	};
	if (leg->mirror)
		strscpy(status->mirror_name, leg->mirror->label.name, sizeof(status->mirror_name));
	spin_unlock_irq(&trs_mirror_lock);
}
