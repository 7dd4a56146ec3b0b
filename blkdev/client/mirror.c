// SPDX-License-Identifier: GPL-2.0-or-later
/* The state machines of a mirror and its legs. */
#include <linux/bitops.h>

#include "mirror.h"
#include "state.h"
#include "trace.h"

#define RETRY_INTERVAL	HZ

/* Protects the list of mirrors, each mirror and each leg. */
DEFINE_SPINLOCK(trs_mirror_lock);

/**
 * trs_get_leg_state_name() - name a leg's state for sysfs
 * @state: the state
 *
 * Context: Any.
 * Return: A constant string.
 */
const char *trs_get_leg_state_name(enum trs_leg_state state)
{
	static const char *const names[] = {
		[TRS_LEG_DETACHED] = "detached",
		[TRS_LEG_FAILED] = "failed",
		[TRS_LEG_REBUILDING] = "rebuilding",
		[TRS_LEG_IN_SYNC] = "in_sync",
	};

	return names[state];
}

/**
 * trs_get_mirror_state_name() - name a mirror's state for sysfs
 * @state: the state
 *
 * Context: Any.
 * Return: A constant string.
 */
const char *trs_get_mirror_state_name(enum trs_mirror_state state)
{
	static const char *const names[] = {
		[TRS_MIRROR_STARTING] = "starting",
		[TRS_MIRROR_RUNNING] = "running",
		[TRS_MIRROR_BLOCKED] = "blocked",
		[TRS_MIRROR_ABORTED] = "stopped",
	};

	return names[state];
}

/* Call trs_mirror_update() afterwards. */
void trs_leg_change_state(struct trs_mirror_leg *leg, enum trs_leg_state state)
{
	lockdep_assert_held(&trs_mirror_lock);
	if (leg->state == state)
		return;
	trace_trs_mirror_leg_state(leg->disk, trs_get_leg_state_name(state));
	if (leg->mirror->state != TRS_MIRROR_ABORTED)
		pr_info("mirror %s: leg %s is %s\n", leg->mirror->label.name,
			leg->disk->gendisk->disk_name, trs_get_leg_state_name(state));
	leg->state = state;
}

static void change_mirror_state(struct trs_mirror *mirror, enum trs_mirror_state state)
{
	if (mirror->state == state)
		return;
	pr_info("mirror %s is %s\n", mirror->label.name, trs_get_mirror_state_name(state));
	mirror->state = state;
	if (state == TRS_MIRROR_BLOCKED) {
		mirror->blocked_at = jiffies;
		queue_delayed_work(trs_recovery_wq, &mirror->retry_work, RETRY_INTERVAL);
	}
}

static bool is_leg_available(const struct trs_mirror_leg *leg)
{
	return leg && !leg->is_down && !leg->has_recent_error && !leg->is_unmapping;
}

unsigned int trs_mirror_get_available_mask(const struct trs_mirror *mirror)
{
	unsigned int index, mask = 0;

	for (index = 0; index < TRS_MIRROR_MAX_LEGS; index++)
		mask |= is_leg_available(mirror->legs[index]) ? BIT(index) : 0;
	return mask;
}

static bool has_required_legs(const struct trs_mirror *mirror)
{
	unsigned int index;

	for (index = 0; index < TRS_MIRROR_MAX_LEGS; index++) {
		if ((mirror->quorum.required_mask & BIT(index)) && !mirror->legs[index])
			return false;
	}
	return true;
}

static bool is_last_in_sync(const struct trs_mirror_leg *leg)
{
	return leg->mirror->quorum.required_mask == BIT(leg->index);
}

static bool must_fail_leg(const struct trs_mirror_leg *leg)
{
	if (leg->mirror->state == TRS_MIRROR_ABORTED)
		return true;
	if (leg->state == TRS_LEG_REBUILDING)
		return !is_leg_available(leg);
	return !(leg->mirror->quorum.required_mask & BIT(leg->index));
}

bool trs_leg_needs_label_write(const struct trs_mirror_leg *leg)
{
	return leg->mirror->state == TRS_MIRROR_RUNNING && is_leg_available(leg) &&
	       !(leg->mirror->quorum.stored_mask & BIT(leg->index));
}

static void update_leg(struct trs_mirror_leg *leg)
{
	blk_status_t status = BLK_STS_OK;

	if (must_fail_leg(leg))
		trs_leg_change_state(leg, TRS_LEG_FAILED);
	if (leg->state == TRS_LEG_FAILED)
		status = BLK_STS_IOERR;
	/* Reads wait too, since another host may have taken over the other legs. */
	else if (leg->state == TRS_LEG_IN_SYNC && leg->mirror->state == TRS_MIRROR_BLOCKED)
		status = BLK_STS_RESOURCE;
	if (status != leg->queue_status) {
		WRITE_ONCE(leg->queue_status, status);
		if (!leg->is_unmapping)
			trs_disk_schedule_open_work(leg->disk);
	}
	if (trs_leg_needs_label_write(leg))
		queue_work(leg->workqueue, &leg->label_work);
}

/* Derives the states from the legs' availability and from the labels that they have stored. */
void trs_mirror_update(struct trs_mirror *mirror)
{
	unsigned int index, available_mask = trs_mirror_get_available_mask(mirror);

	lockdep_assert_held(&trs_mirror_lock);
	if (mirror->state != TRS_MIRROR_ABORTED && has_required_legs(mirror)) {
		trs_quorum_update(&mirror->quorum, available_mask);
		change_mirror_state(mirror, trs_quorum_is_blocked(&mirror->quorum, available_mask) ?
					    TRS_MIRROR_BLOCKED : TRS_MIRROR_RUNNING);
	}
	for (index = 0; index < TRS_MIRROR_MAX_LEGS; index++) {
		if (mirror->legs[index])
			update_leg(mirror->legs[index]);
	}
}

/* Fails all legs at once, so that md cannot continue on any of them. */
void trs_mirror_abort(struct trs_mirror *mirror)
{
	change_mirror_state(mirror, TRS_MIRROR_ABORTED);
	trs_mirror_update(mirror);
}

/* While the mirror is blocked: retries the legs that had an error, and applies the timeout. */
void trs_mirror_run_retry_work(struct work_struct *work)
{
	struct trs_mirror *mirror = container_of(work, struct trs_mirror, retry_work.work);
	unsigned int index;

	spin_lock_irq(&trs_mirror_lock);
	if (mirror->state != TRS_MIRROR_BLOCKED)
		goto unlock;
	if (trs_has_timeout_expired(mirror->timeout, mirror->blocked_at, jiffies)) {
		trs_mirror_abort(mirror);
		goto unlock;
	}
	for (index = 0; index < TRS_MIRROR_MAX_LEGS; index++) {
		if (mirror->legs[index])
			mirror->legs[index]->has_recent_error = false;
	}
	queue_delayed_work(trs_recovery_wq, &mirror->retry_work, RETRY_INTERVAL);
	trs_mirror_update(mirror);
unlock:
	spin_unlock_irq(&trs_mirror_lock);
}

/* @status is what a request of an ordinary disk would get now. */
void trs_leg_report_connection(struct trs_mirror_leg *leg, blk_status_t status)
{
	spin_lock_irq(&trs_mirror_lock);
	if (status != BLK_STS_RESOURCE)
		leg->is_down = status != BLK_STS_OK;
	/* A failed disk cannot recover while md has it open. */
	if (leg->mirror && is_last_in_sync(leg) && READ_ONCE(leg->disk->state) == TRS_DISK_FAILED)
		trs_mirror_abort(leg->mirror);
	else if (leg->mirror)
		trs_mirror_update(leg->mirror);
	spin_unlock_irq(&trs_mirror_lock);
}

/* Converts @status, which a request of an ordinary disk would get, to that for @leg. */
blk_status_t trs_leg_check_ready(struct trs_mirror_leg *leg, blk_status_t status)
{
	blk_status_t leg_status = READ_ONCE(leg->queue_status);
	unsigned long flags;

	if (likely(leg_status || status != BLK_STS_IOERR))
		return leg_status ?: status;
	spin_lock_irqsave(&trs_mirror_lock, flags);
	if (leg->state == TRS_LEG_IN_SYNC) {
		status = BLK_STS_RESOURCE;
	} else if (leg->state == TRS_LEG_REBUILDING) {
		leg->has_recent_error = true;
		trs_mirror_update(leg->mirror);
	}
	spin_unlock_irqrestore(&trs_mirror_lock, flags);
	return status;
}

/* md may regard a rebuilding leg as complete already, and must not continue on it alone. */
static void fail_rebuilding_legs(struct trs_mirror *mirror)
{
	unsigned int index;

	for (index = 0; index < TRS_MIRROR_MAX_LEGS; index++) {
		if (mirror->legs[index] && mirror->legs[index]->state == TRS_LEG_REBUILDING)
			trs_leg_change_state(mirror->legs[index], TRS_LEG_FAILED);
	}
}

/* For a request that timed out or had an I/O error. Returns whether it must be retried. */
bool trs_leg_handle_error(struct trs_mirror_leg *leg, bool is_io_error)
{
	bool must_retry = false;
	unsigned long flags;

	spin_lock_irqsave(&trs_mirror_lock, flags);
	if (!leg->mirror)
		goto unlock;
	if (leg->state == TRS_LEG_IN_SYNC && is_last_in_sync(leg)) {
		/* As on an ordinary disk, a bad sector fails only the requests for it. */
		must_retry = !is_io_error;
		if (is_io_error)
			fail_rebuilding_legs(leg->mirror);
	} else {
		must_retry = leg->state == TRS_LEG_IN_SYNC;
		leg->has_recent_error = true;
		leg->has_io_error |= is_io_error;
	}
	trs_mirror_update(leg->mirror);
unlock:
	spin_unlock_irqrestore(&trs_mirror_lock, flags);
	return must_retry;
}
