// SPDX-License-Identifier: GPL-2.0-or-later
/* no_path_timeout: each disk's value, which is its own or its session's, and its timer. */
#include "state.h"
#include "timeout.h"
#include "trace.h"

/**
 * trs_get_disk_timeout() - get the no_path_timeout that applies to a disk
 * @session: the disk's session
 * @session_disk: the disk
 *
 * Context: Any context.
 * Return: seconds, or %TRS_UNLIMITED.
 */
int trs_get_disk_timeout(const struct trs_session *session,
			 const struct trs_session_disk *session_disk)
{
	return trs_select_timeout(READ_ONCE(session_disk->no_path_timeout),
				  READ_ONCE(session->no_path_timeout));
}

/**
 * trs_has_disk_timed_out() - test a disk's no_path_timeout for a wait of the caller
 * @session: the disk's session
 * @session_disk: the disk
 * @since: the start of the wait, in jiffies
 *
 * Context: Any context.
 * Return: whether I/O must now fail.
 */
bool trs_has_disk_timed_out(const struct trs_session *session,
			    const struct trs_session_disk *session_disk, unsigned long since)
{
	return !trs_session_is_timeout_suspended(session) &&
	       trs_has_timeout_expired(trs_get_disk_timeout(session, session_disk), since, jiffies);
}

static unsigned long get_outage_start(const struct trs_session *session,
				      const struct trs_session_disk *session_disk)
{
	return session->down_at - session_disk->stall_time;
}

/*
 * A stalled request may now wait in its disk's queue, where only the disk's timer applies. The
 * other disks' timers do not change, or a request with a long timeout would shorten theirs.
 */
void trs_record_disk_stall(struct trs_session *session, struct trs_session_disk *session_disk,
			   unsigned long stall_start)
{
	lockdep_assert_held(&session->lock);
	if (!trs_session_is_live(session) &&
	    time_before(stall_start, get_outage_start(session, session_disk)))
		session_disk->stall_time = session->down_at - stall_start;
}

static void update_disk_failfast(struct trs_session *session, struct trs_session_disk *session_disk)
{
	bool is_failfast = !trs_session_is_live(session) &&
			   trs_has_disk_timed_out(session, session_disk,
						  get_outage_start(session, session_disk));

	if (is_failfast == session_disk->is_failfast)
		return;
	trace_trs_client_failfast(session, trs_get_disk_timeout(session, session_disk),
				  is_failfast);
	WRITE_ONCE(session_disk->is_failfast, is_failfast);
	session_disk->wake(session_disk);
}

void trs_update_failfast(struct trs_session *session)
{
	struct trs_session_disk *session_disk;

	lockdep_assert_held(&session->lock);
	if (trs_session_is_live(session))
		return;
	list_for_each_entry(session_disk, &session->disks, node)
		update_disk_failfast(session, session_disk);
}

/* The last path must fail early enough for the disk with the shortest timeout. */
void trs_update_min_timeout(struct trs_session *session)
{
	struct trs_session_disk *session_disk;
	int seconds = TRS_UNLIMITED;

	lockdep_assert_held(&session->lock);
	list_for_each_entry(session_disk, &session->disks, node)
		seconds = trs_get_shorter_timeout(seconds,
						  trs_get_disk_timeout(session, session_disk));
	session->min_no_path_timeout = seconds;
}

/**
 * trs_session_set_timeout() - change a session's no_path_timeout, also for I/O that is waiting
 * @session: the session
 * @seconds: the timeout, or %TRS_UNLIMITED
 *
 * Context: Process context. Takes session->lock.
 */
void trs_session_set_timeout(struct trs_session *session, int seconds)
{
	spin_lock_irq(&session->lock);
	WRITE_ONCE(session->no_path_timeout, seconds);
	trs_update_min_timeout(session);
	trs_update_failfast(session);
	session->wake_disks = true;
	spin_unlock_irq(&session->lock);
	trs_session_kick(session);
}

/**
 * trs_session_set_disk_timeout() - change a disk's no_path_timeout, also for I/O that is waiting
 * @session: the disk's session
 * @session_disk: the disk
 * @seconds: the timeout, %TRS_UNLIMITED or %TRS_INHERIT_TIMEOUT
 *
 * Context: Process context. Takes session->lock.
 */
void trs_session_set_disk_timeout(struct trs_session *session,
				  struct trs_session_disk *session_disk, int seconds)
{
	spin_lock_irq(&session->lock);
	WRITE_ONCE(session_disk->no_path_timeout, seconds);
	trs_update_min_timeout(session);
	update_disk_failfast(session, session_disk);
	/* Also for I/O that waits for the export. */
	session_disk->wake(session_disk);
	spin_unlock_irq(&session->lock);
	trs_session_kick(session);
}
