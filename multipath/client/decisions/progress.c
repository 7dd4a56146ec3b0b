// SPDX-License-Identifier: GPL-2.0-or-later
/*
 * no_path_timeout: when I/O stops waiting. Pure: also compiled in user space.
 *
 * A disk's timer runs while its session is not live. Paths that accept a request and then lose it
 * keep reconnecting, which restarts that timer, so the request has its own. It can expire only
 * after a reconnected path has lost the request again and no older path is left to try, so neither
 * a failover nor a slow disk fails the request.
 */
#include <linux/jiffies.h>
#include <linux/minmax.h>

#include "../../../transport/constants.h"
#include "progress.h"

/* Exceeds an adapter's retries: a link that stayed active this long delivered the request. */
#define DELIVERY_TIME		(5 * HZ)
/* Maximum number of doublings of the heartbeat timeout for a repeatedly lost request. */
#define MAX_BACKOFF_SHIFT	4

bool trs_has_timeout_expired(int no_path_timeout, unsigned long since, unsigned long now)
{
	return no_path_timeout != TRS_UNLIMITED && time_after_eq(now, since + no_path_timeout * HZ);
}

int trs_select_timeout(int disk_timeout, int session_timeout)
{
	return disk_timeout == TRS_INHERIT_TIMEOUT ? session_timeout : disk_timeout;
}

int trs_get_shorter_timeout(int first, int second)
{
	if (first == TRS_UNLIMITED || second == TRS_UNLIMITED)
		return max(first, second);
	return min(first, second);
}

/* A failed write blocks every disk, since its fence applies to the whole link. */
enum trs_session_state trs_decide_session_state(const struct trs_session_status *status)
{
	if (status->state == TRS_SESSION_DELETING)
		return TRS_SESSION_DELETING;
	if (status->has_active_path && !status->has_unfenced_failed_write)
		return TRS_SESSION_LIVE;
	return TRS_SESSION_QUEUEING;
}

static void update_stall_start(struct trs_losses *losses, const struct trs_loss *loss)
{
	unsigned long active_time = max_t(long, loss->last_activity - loss->sent_at, 0);

	if (!losses->any || active_time > DELIVERY_TIME)
		losses->stall_start = loss->sent_at + active_time;
	losses->any = true;
}

void trs_losses_record(struct trs_losses *losses, const struct trs_loss *loss)
{
	losses->stalled = false;
	if (loss->cause == TRS_LOSS_LOCAL)
		return;
	update_stall_start(losses, loss);
	/* Until the heartbeat timeout has reached its maximum, the network may only be slow. */
	if (loss->cause == TRS_LOSS_TIMEOUT && losses->timeout_count <= MAX_BACKOFF_SHIFT)
		losses->timeout_count++;
	else
		losses->stalled = time_after(loss->oldest_up_at, losses->stall_start);
}

bool trs_losses_have_timed_out(const struct trs_losses *losses, int no_path_timeout,
			       unsigned long now)
{
	return losses->stalled &&
	       trs_has_timeout_expired(no_path_timeout, losses->stall_start, now);
}
