// SPDX-License-Identifier: GPL-2.0-or-later
/* The requests that a failed link returns: their history, and whether they wait, retry or fail. */
#include "decisions/fencing.h"
#include "failover.h"
#include "request.h"
#include "state.h"
#include "timeout.h"
#include "trace.h"

/* Considers @failed_path and all live paths. */
static unsigned long get_oldest_up_at(const struct trs_path *failed_path)
{
	unsigned long up_at = failed_path->backoff.up_at;
	struct trs_path *path;

	lockdep_assert_held(&failed_path->session->lock);
	list_for_each_entry(path, &failed_path->session->paths, node) {
		if (trs_path_is_live(path) && time_before(path->backoff.up_at, up_at))
			up_at = path->backoff.up_at;
	}
	return up_at;
}

static enum trs_loss_cause get_loss_cause(int err)
{
	if (!err || err == TRS_LOCAL_CLOSE)
		return TRS_LOSS_LOCAL;
	return err == -ETIMEDOUT ? TRS_LOSS_TIMEOUT : TRS_LOSS_ERROR;
}

/* For a disk request that was on @queue of @plink when that link failed. */
void trs_request_record_loss(struct trs_request *request, struct trs_path_link *plink,
			     unsigned int queue)
{
	struct trs_losses *losses = &request->losses;
	struct trs_session *session = plink->path->session;
	struct trs_loss loss = {
		.cause = get_loss_cause(trs_link_error(&plink->link)),
		.sent_at = jiffies - nsecs_to_jiffies(ktime_get_ns() - request->sent_ns),
		.last_activity = trs_link_get_queue_activity(&plink->link, queue),
	};
	unsigned long flags;

	spin_lock_irqsave(&session->lock, flags);
	loss.oldest_up_at = get_oldest_up_at(plink->path);
	trs_losses_record(losses, &loss);
	if (losses->stalled)
		trs_record_disk_stall(session, request->session_disk, losses->stall_start);
	spin_unlock_irqrestore(&session->lock, flags);
}

/* Called while @plink closes. Moves @op to held_requests and returns true if it needs a fence. */
bool trs_hold_for_fence(struct trs_path_link *plink, struct trs_op *op)
{
	enum trs_loss_action action = trs_decide_loss_action(op->cmd.code);
	struct trs_session *session = plink->path->session;
	bool should_hold = action == TRS_FENCE_THEN_RETRY;
	unsigned long flags;

	if (action == TRS_RETRY)
		return false;
	spin_lock_irqsave(&session->lock, flags);
	if (plink->fence_state == TRS_FENCE_NONE)
		trs_fence_change_state(plink, TRS_FENCE_REQUIRED);
	if (should_hold) {
		trace_trs_client_hold(plink, op);
		list_move_tail(&op->node, &plink->held_requests);
	}
	spin_unlock_irqrestore(&session->lock, flags);
	return should_hold;
}

bool trs_request_has_timed_out(const struct trs_session *session,
			       const struct trs_request *request)
{
	return !request->op.admin_cmd &&
	       trs_losses_have_timed_out(&request->losses,
					 trs_get_disk_timeout(session, request->session_disk),
					 jiffies);
}

/* Sets the status of a request that @plink has returned, once no copy of it can reach the disk. */
void trs_set_retry_status(const struct trs_path_link *plink, struct trs_op *op)
{
	if (trs_request_has_timed_out(plink->path->session, to_request(op))) {
		trace_trs_client_fail(plink, op);
		op->status = TRS_TIMED_OUT;
	} else {
		trace_trs_client_requeue(plink, op);
		op->status = TRS_UNSENT;
	}
}
