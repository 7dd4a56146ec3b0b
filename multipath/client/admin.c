// SPDX-License-Identifier: GPL-2.0-or-later
/*
 * Admin commands that may use any path. They wait in session->pending_admin_cmds until a path is up
 * and fewer than MAX_ADMIN_CMDS are in flight.
 */
#include <linux/slab.h>

#include "admin.h"
#include "batch.h"
#include "state.h"

#define MAX_ADMIN_CMDS	32
#define EXECUTE_TIMEOUT	(10 * HZ)

/* A command that can outlive its caller's wait, and then frees itself. */
struct awaited_cmd {
	struct trs_session_admin_cmd admin_cmd;
	bool is_done;		/* both under session->lock */
	bool is_abandoned;
};

static bool should_cancel_admin_cmd(const struct trs_session_admin_cmd *admin_cmd)
{
	const struct trs_session_disk *session_disk = admin_cmd->request.session_disk;

	return admin_cmd->session->state == TRS_SESSION_DELETING ||
	       READ_ONCE(admin_cmd->is_cancelled) ||
	       (session_disk && READ_ONCE(session_disk->dying));
}

void trs_dispatch_admin_cmds(struct trs_session *session)
{
	struct trs_op *op, *next;
	unsigned long flags;
	LIST_HEAD(dropped);
	LIST_HEAD(ready);

	spin_lock_irqsave(&session->lock, flags);
	list_for_each_entry_safe(op, next, &session->pending_admin_cmds, node) {
		if (should_cancel_admin_cmd(to_session_admin_cmd(op))) {
			list_move_tail(&op->node, &dropped);
		} else if (trs_session_is_live(session) &&
			   session->nr_admin_cmds < MAX_ADMIN_CMDS) {
			list_move_tail(&op->node, &ready);
			session->nr_admin_cmds++;
		}
	}
	spin_unlock_irqrestore(&session->lock, flags);

	list_for_each_entry_safe(op, next, &dropped, node) {
		op->status = -ECANCELED;
		to_session_admin_cmd(op)->done(to_session_admin_cmd(op));
	}
	list_for_each_entry_safe(op, next, &ready, node)
		trs_submit_admin_request(session, to_session_admin_cmd(op));
}

static bool acts_on_handle(u8 code)
{
	return code == TRS_RESERVATION || code == TRS_SET_ACCESS || code == TRS_LABEL;
}

static void retry_or_complete_admin_cmd(struct trs_session_admin_cmd *admin_cmd)
{
	struct trs_session *session = admin_cmd->session;
	struct trs_op *op = &admin_cmd->request.op;
	bool is_denied = op->status == TRS_PATH_DENIED, has_pending;
	bool should_retry = op->status == TRS_UNSENT || op->status == -EAGAIN || is_denied;
	unsigned long flags;

	/* Also before a retry, which may be cancelled. */
	if (op->status)
		trs_sanitize_string(admin_cmd->payload.response.error_message,
				    sizeof(admin_cmd->payload.response.error_message));
	spin_lock_irqsave(&session->lock, flags);
	session->nr_admin_cmds--;
	has_pending = !list_empty(&session->pending_admin_cmds);
	if (should_retry)
		list_add_tail(&op->node, &session->pending_admin_cmds);
	spin_unlock_irqrestore(&session->lock, flags);
	if (is_denied)
		trs_session_kick(session);
	if (should_retry)
		return;
	/* No path that is up admits the handle's export, so the command waits for a reopen. */
	if (op->status == -EACCES && acts_on_handle(op->cmd.code))
		op->status = -ESTALE;
	admin_cmd->done(admin_cmd);
	if (has_pending)
		trs_session_kick(session);
}

/**
 * trs_session_submit_admin_cmd() - send an admin command on any path, with retries
 * @session: the session
 * @admin_cmd: the command; its done() runs once, possibly before the return
 *
 * Context: Process context. Takes session->lock.
 */
void trs_session_submit_admin_cmd(struct trs_session *session,
				  struct trs_session_admin_cmd *admin_cmd)
{
	admin_cmd->session = session;
	admin_cmd->end_attempt = retry_or_complete_admin_cmd;
	admin_cmd->is_cancelled = false;
	bitmap_zero(admin_cmd->denied_slots, TRS_MAX_PATHS);
	admin_cmd->request.op.admin_cmd = &admin_cmd->payload;
	memset(&admin_cmd->payload.response, 0, sizeof(admin_cmd->payload.response));
	spin_lock_irq(&session->lock);
	list_add_tail(&admin_cmd->request.op.node, &session->pending_admin_cmds);
	spin_unlock_irq(&session->lock);
	trs_dispatch_admin_cmds(session);
}

/**
 * trs_session_cancel_admin_cmd() - stop retrying an admin command
 * @session: the session
 * @admin_cmd: completes with -ECANCELED, unless it is in flight and receives its response
 *
 * Context: Any context. Takes session->lock.
 */
void trs_session_cancel_admin_cmd(struct trs_session *session,
				  struct trs_session_admin_cmd *admin_cmd)
{
	WRITE_ONCE(admin_cmd->is_cancelled, true);
	trs_session_kick(session);
}

static void complete_awaited_cmd(struct trs_session_admin_cmd *admin_cmd)
{
	struct awaited_cmd *awaited = container_of(admin_cmd, struct awaited_cmd, admin_cmd);
	struct trs_session *session = admin_cmd->session;
	unsigned long flags;

	spin_lock_irqsave(&session->lock, flags);
	WRITE_ONCE(awaited->is_done, true);
	if (awaited->is_abandoned)
		kfree(awaited);
	spin_unlock_irqrestore(&session->lock, flags);
	wake_up_all(&session->wait);
}

/* Returns false after @timeout or if no path is up. The session then owns @awaited. */
static bool submit_and_wait(struct trs_session *session, struct awaited_cmd *awaited,
			    unsigned long timeout)
{
	bool is_done;

	awaited->admin_cmd.done = complete_awaited_cmd;
	trs_session_submit_admin_cmd(session, &awaited->admin_cmd);
	wait_event_timeout(session->wait, READ_ONCE(awaited->is_done) || !READ_ONCE(session->nr_up),
			   timeout);
	spin_lock_irq(&session->lock);
	is_done = awaited->is_done;
	awaited->is_abandoned = !is_done;
	/* Only a CLOSE is still of use after its caller has reported a failure. */
	if (!is_done && awaited->admin_cmd.request.op.cmd.code != TRS_CLOSE)
		WRITE_ONCE(awaited->admin_cmd.is_cancelled, true);
	spin_unlock_irq(&session->lock);
	return is_done;
}

/**
 * trs_session_execute_admin_cmd() - send an admin command that has no handle, and wait for it
 * @session: the session
 * @code: the command. It may still run after a timeout
 * @feature: that the server needs for it
 * @payload: has the request, and receives the response
 * @error: receives the message on failure
 *
 * Context: Process context. Sleeps for up to %EXECUTE_TIMEOUT.
 * Return: the command's status, -EOPNOTSUPP if the server lacks @feature, -ETIMEDOUT or -ENOMEM.
 */
int trs_session_execute_admin_cmd(struct trs_session *session, u8 code, u16 feature,
				  struct trs_admin_cmd *payload, struct trs_error *error)
{
	struct awaited_cmd *awaited = kzalloc(sizeof(*awaited), GFP_KERNEL);
	int err;

	if (!awaited)
		return -ENOMEM;
	awaited->admin_cmd.request.op.cmd.code = code;
	awaited->admin_cmd.required_features = feature;
	awaited->admin_cmd.payload.request = payload->request;
	if (!submit_and_wait(session, awaited, EXECUTE_TIMEOUT))
		return trs_set_error(error, -ETIMEDOUT, "no response to admin command %u: %s", code,
				     READ_ONCE(session->nr_up) ? "timeout" : "no path is up");
	payload->response = awaited->admin_cmd.payload.response;
	err = awaited->admin_cmd.request.op.status;
	kfree(awaited);
	return err ? trs_set_error(error, err, "%s", payload->response.error_message) : 0;
}

/**
 * trs_session_async_close() - send a CLOSE, and wait a limited time for its response
 * @session: the session
 * @handle: the handle to close
 * @open: identifies the mapping
 * @timeout: in jiffies
 * @error: receives the message on failure
 *
 * Context: Process context. May sleep.
 * Return: the status of the CLOSE, or -ETIMEDOUT after @timeout or if no path is up. The session
 * then continues the CLOSE.
 */
int trs_session_async_close(struct trs_session *session, u32 handle, const struct trs_open *open,
			    unsigned long timeout, struct trs_error *error)
{
	struct awaited_cmd *close = kzalloc(sizeof(*close), GFP_KERNEL | __GFP_NOFAIL);
	struct trs_session_admin_cmd *admin_cmd = &close->admin_cmd;
	int err;

	admin_cmd->request.op.cmd.code = TRS_CLOSE;
	admin_cmd->request.op.cmd.handle = handle;
	admin_cmd->payload.request.open = *open;
	if (!submit_and_wait(session, close, timeout))
		return trs_set_error(error, -ETIMEDOUT,
				     "the server has not confirmed the flush and CLOSE (%s), and may still list this host as a writer",
				     READ_ONCE(session->nr_up) ? "timeout" : "no path is up");
	err = admin_cmd->request.op.status;
	if (err)
		trs_set_error(error, err, "CLOSE failed: %s",
			      admin_cmd->payload.response.error_message);
	kfree(close);
	return err;
}
