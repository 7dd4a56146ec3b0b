// SPDX-License-Identifier: GPL-2.0-or-later
/*
 * Fence, then retry.
 *
 * A write on a failed link may still reach the disk. It stays in that link's held_requests until
 * the server has confirmed, over an active link, that it will start nothing more from the failed
 * one. If such a write has to be failed instead, the session blocks all I/O until the confirmation.
 */
#include "decisions/fencing.h"
#include "failover.h"
#include "fence.h"
#include "policy.h"
#include "request.h"
#include "state.h"
#include "trace.h"

/* Takes over a reference to a link that has been closed. */
void trs_queue_fence(struct trs_path_link *plink)
{
	struct trs_session *session = plink->path->session;

	if (plink->fence_state == TRS_FENCE_NONE) {
		trs_link_put(&plink->link);
		return;
	}
	plink->closed_at = jiffies;
	spin_lock_irq(&session->lock);
	list_add_tail(&plink->unfenced_node, &session->unfenced);
	spin_unlock_irq(&session->lock);
}

static void end_held_requests(struct trs_session *session, struct list_head *ops)
{
	rcu_read_lock();
	trs_end_requests(session, ops);
	rcu_read_unlock();
}

static void end_fence(struct trs_path_link *closed_link, enum trs_fence_state state)
{
	struct trs_session *session = closed_link->path->session;
	unsigned long flags;
	struct trs_op *op;
	LIST_HEAD(ops);

	spin_lock_irqsave(&session->lock, flags);
	trs_fence_change_state(closed_link, state);
	list_del(&closed_link->unfenced_node);
	list_splice_init(&closed_link->held_requests, &ops);
	trs_update_active_paths(session);
	spin_unlock_irqrestore(&session->lock, flags);
	list_for_each_entry(op, &ops, node)
		trs_set_retry_status(closed_link, op);
	end_held_requests(session, &ops);
	trs_link_put(&closed_link->link);
}

static void fence_done(struct trs_session_admin_cmd *admin_cmd)
{
	struct trs_path_link *closed_link = container_of(admin_cmd, struct trs_path_link,
							 admin_cmd);
	struct trs_session *session = closed_link->path->session;
	unsigned long flags;

	if (!admin_cmd->request.op.status) {
		end_fence(closed_link, TRS_FENCE_DONE);
		trs_session_kick(session);
		return;
	}
	spin_lock_irqsave(&session->lock, flags);
	trs_fence_change_state(closed_link, TRS_FENCE_REQUIRED);
	spin_unlock_irqrestore(&session->lock, flags);
}

static void send_fence(struct trs_path_link *closed_link, struct trs_path_link *active_link)
{
	struct trs_session_admin_cmd *admin_cmd = &closed_link->admin_cmd;

	memset(&admin_cmd->payload, 0, sizeof(admin_cmd->payload));
	admin_cmd->payload.request.fence.path = closed_link->link.name.path;
	admin_cmd->payload.request.fence.generation =
		cpu_to_le16(closed_link->link.name.generation);
	admin_cmd->request.op.cmd.code = TRS_FENCE;
	admin_cmd->done = fence_done;
	trs_count(active_link->link.counters, TRS_FENCES, 1);
	trs_send_admin_cmd(active_link, admin_cmd);
}

/* The link with the latest last_activity is the most likely to deliver a fence. */
static struct trs_path_link *select_fence_link(struct trs_session *session)
{
	struct trs_path_link *best = NULL;
	struct trs_path *path;

	list_for_each_entry(path, &session->paths, node) {
		if (trs_path_is_live(path) &&
		    (!best || time_after(READ_ONCE(path->link->link.last_activity),
					 READ_ONCE(best->link.last_activity))))
			best = path->link;
	}
	return best;
}

static bool start_next_fence(struct trs_session *session)
{
	struct trs_path_link *closed_link, *active_link = NULL;

	rcu_read_lock();
	spin_lock_irq(&session->lock);
	list_for_each_entry(closed_link, &session->unfenced, unfenced_node) {
		if (closed_link->fence_state == TRS_FENCE_REQUIRED) {
			active_link = select_fence_link(session);
			break;
		}
	}
	if (active_link)
		trs_fence_change_state(closed_link, TRS_FENCE_IN_FLIGHT);
	spin_unlock_irq(&session->lock);
	if (active_link)
		send_fence(closed_link, active_link);
	active_link = active_link && !trs_link_error(&active_link->link) ? active_link : NULL;
	rcu_read_unlock();
	return active_link;
}

static bool must_fail_request(struct trs_path_link *closed_link, struct trs_op *op)
{
	struct trs_session *session = closed_link->path->session;
	struct trs_session_disk *session_disk = to_request(op)->session_disk;
	struct trs_held_request request = {
		.closed_at = closed_link->closed_at,
		.server_timeout = closed_link->link.protocol->heartbeat_timeout,
		/* An application waits for a RESERVATION, so it fails as a write does. */
		.is_admin_cmd = op->admin_cmd && op->cmd.code != TRS_RESERVATION,
		.is_disk_dying = session_disk && READ_ONCE(session_disk->dying),
		.multi_writer = session_disk && READ_ONCE(session_disk->multi_writer),
		.retains_pages = trs_link_retains_pages(&closed_link->link, op),
		.has_timed_out = trs_request_has_timed_out(session, to_request(op)),
		.is_disk_failfast = session_disk && session_disk->is_failfast,
		.has_live_path = session->nr_up,
	};

	return trs_must_fail_held_request(&request, jiffies);
}

static void fail_held_requests(struct trs_session *session)
{
	struct trs_path_link *closed_link;
	struct trs_op *op, *next;
	LIST_HEAD(ops);

	spin_lock_irq(&session->lock);
	list_for_each_entry(closed_link, &session->unfenced, unfenced_node) {
		list_for_each_entry_safe(op, next, &closed_link->held_requests, node) {
			if (!must_fail_request(closed_link, op))
				continue;
			trace_trs_client_fail(closed_link, op);
			op->status = op->admin_cmd ? -EIO : TRS_TIMED_OUT;
			list_move_tail(&op->node, &ops);
			closed_link->has_failed_write = true;
		}
	}
	if (!list_empty(&ops))
		trs_update_active_paths(session);
	spin_unlock_irq(&session->lock);
	end_held_requests(session, &ops);
}

/* Called by the monitor. */
void trs_process_fences(struct trs_session *session)
{
	unsigned int budget = TRS_MAX_PATHS;

	if (list_empty_careful(&session->unfenced))
		return;
	while (budget-- && start_next_fence(session))
		;
	fail_held_requests(session);
}

/* The session has no disks and no links left, so held_requests can contain only async closes. */
void trs_cancel_fences(struct trs_session *session)
{
	struct trs_path_link *closed_link, *next;

	list_for_each_entry_safe(closed_link, next, &session->unfenced, unfenced_node)
		end_fence(closed_link, TRS_FENCE_CANCELLED);
}
