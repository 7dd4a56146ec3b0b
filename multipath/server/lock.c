// SPDX-License-Identifier: GPL-2.0-or-later
/*
 * The config lock protects the sets of sessions, paths, exports, rules and handles. It is never
 * held while waiting for the network or a disk, and neither I/O nor a FENCE takes it.
 *
 * Lock order:
 *
 *	admin_lock (blkdev/server/export.c), or export->writers_lock
 *	  listeners_lock (blkdev/server/listeners.c)
 *	    the config lock
 *	      session->fence_lock
 *	        queue->lock of a trs_export_queue
 *
 * The holders of the first two wait for disks and clients, so trs_export_lock_writers() and the
 * callers that take admin_lock assert that the config lock is not held. Every login takes the
 * config lock and then a fence_lock, so lockdep reports any inversion of it.
 */
#include <linux/jiffies.h>
#include <linux/mutex.h>
#include <linux/sched.h>
#include <linux/wait.h>

#include "lock.h"

static DEFINE_MUTEX(config_lock);
static DECLARE_WAIT_QUEUE_HEAD(config_waiters);

/**
 * trs_config_lock() - take the config lock
 *
 * Context: Process context, with no fence_lock held.
 */
void trs_config_lock(void)
{
	mutex_lock(&config_lock);
}

/**
 * trs_config_unlock() - release the config lock, and wake trs_config_wait_until()
 *
 * Context: Holds the config lock.
 */
void trs_config_unlock(void)
{
	mutex_unlock(&config_lock);
	trs_config_wake_waiters();
}

/**
 * trs_assert_config_locked() - have lockdep check that the caller holds the config lock
 *
 * Context: Any context.
 */
void trs_assert_config_locked(void)
{
	lockdep_assert_held(&config_lock);
}

/**
 * trs_assert_config_unlocked() - have lockdep check that the caller does not hold the config lock
 *
 * Context: Any context.
 */
void trs_assert_config_unlocked(void)
{
	lockdep_assert_not_held(&config_lock);
}

/* For an event outside the lock that a condition depends on. It does not sleep. */
void trs_config_wake_waiters(void)
{
	wake_up_all(&config_waiters);
}

/**
 * trs_config_wait_until() - wait for a condition on the configuration or on a heartbeat
 * @condition: evaluated under the lock: at once, after each change or pong, and at @deadline
 * @context: the argument of @condition
 * @deadline: in jiffies
 *
 * Context: Holds the config lock, and releases it while it sleeps.
 * Return: The last result of @condition, with the lock held since that call.
 */
bool trs_config_wait_until(bool (*condition)(void *context), void *context, unsigned long deadline)
{
	DEFINE_WAIT_FUNC(wait, woken_wake_function);
	bool is_met;

	lockdep_assert_held(&config_lock);
	add_wait_queue(&config_waiters, &wait);
	for (;;) {
		long timeout = deadline - jiffies;

		is_met = condition(context);
		if (is_met || timeout <= 0)
			break;
		/* Not trs_config_unlock(): two waiters would wake each other indefinitely. */
		mutex_unlock(&config_lock);
		wait_woken(&wait, TASK_UNINTERRUPTIBLE, timeout);
		mutex_lock(&config_lock);
	}
	remove_wait_queue(&config_waiters, &wait);
	return is_met;
}
