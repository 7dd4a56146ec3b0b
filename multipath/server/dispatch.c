// SPDX-License-Identifier: GPL-2.0-or-later
/* Allocation and dispatch of a server's ops. */
#include <linux/mempool.h>
#include <linux/slab.h>

#include "dispatch.h"
#include "fence.h"
#include "login.h"
#include "ops.h"
#include "path_report.h"

#define RESERVED_OPS	256
#define MAX_ADMIN_CMDS	64

static struct kmem_cache *op_cache;
static mempool_t *op_pool;
struct workqueue_struct *trs_admin_wq;

int trs_dispatch_init(void)
{
	op_cache = kmem_cache_create("trs_op", trs_server_events->op_size, 0, SLAB_HWCACHE_ALIGN,
				     NULL);
	op_pool = op_cache ? mempool_create_slab_pool(RESERVED_OPS, op_cache) : NULL;
	trs_admin_wq = op_pool ? alloc_workqueue("trs_admin", WQ_UNBOUND, WQ_MAX_ACTIVE) : NULL;
	if (trs_admin_wq)
		return 0;
	mempool_destroy(op_pool);
	kmem_cache_destroy(op_cache);
	return -ENOMEM;
}

void trs_dispatch_exit(void)
{
	destroy_workqueue(trs_admin_wq);
	mempool_destroy(op_pool);
	kmem_cache_destroy(op_cache);
}

struct trs_op *trs_alloc_op(struct trs_link *link)
{
	struct trs_session_op *session_op = mempool_alloc(op_pool, GFP_ATOMIC);

	if (!session_op)
		return NULL;
	memset(session_op, 0, trs_server_events->op_size);
	return &session_op->server_op.op;
}

void trs_free_op(struct trs_op *op)
{
	trs_server_events->free_op(op);
	if (op->admin_cmd)
		kfree_sensitive(op->admin_cmd);
	mempool_free(container_of(op, struct trs_session_op, server_op.op), op_pool);
}

/**
 * trs_send_reply() - count an op, and send its response
 * @op: is freed once the response has been sent
 * @status: zero or a negative errno
 *
 * Context: Any context.
 */
void trs_send_reply(struct trs_op *op, int status)
{
	struct trs_server_path *path = trs_op_path(op);

	op->status = status;
	if (!op->admin_cmd) {
		trs_stats_count_op(&path->stats, op);
		this_cpu_dec(*path->inflight);
	}
	trs_op_reply(op);
}

static bool is_login_cmd(const struct trs_op *op)
{
	return op->cmd.code == TRS_LOGIN || op->cmd.code == TRS_AUTH;
}

/* Fences have their own limit, so that commands that wait for a lock cannot exclude them. */
static atomic_t *get_command_count(struct trs_server_session *session, const struct trs_op *op)
{
	return op->cmd.code == TRS_FENCE ? &session->nr_fence_cmds : &session->nr_admin_cmds;
}

static int run_session_cmd(struct trs_server_path *path, struct trs_op *op, struct trs_error *error)
{
	switch (op->cmd.code) {
	case TRS_FENCE:
		return trs_handle_fence(path, &op->admin_cmd->request.fence);
	case TRS_REPORT_PATHS:
		return trs_handle_path_report(path, &op->admin_cmd->request.path_report);
	default:
		return trs_server_events->admin_cmd(path, op, error);
	}
}

static void run_admin_cmd(struct work_struct *work)
{
	struct trs_op *op = &container_of(work, struct trs_session_op, work)->server_op.op;
	struct trs_server_path *path = trs_op_path(op);
	char text[TRS_ORIGIN_TEXT_SIZE];
	struct trs_error error = { };
	int err;

	if (is_login_cmd(op)) {
		err = trs_handle_login(path, op, &error);
		atomic_set(&path->login_in_progress, 0);
	} else {
		err = run_session_cmd(path, op, &error);
		atomic_dec(get_command_count(path->session, op));
	}
	if (err && !error.text[0])
		trs_set_error(&error, err, "admin command %u failed on the server: %pe",
			      op->cmd.code, ERR_PTR(err));
	/* Do not log -ENOENT for a resuming writer, which retries until the export is back. */
	if (err && err != -ESTALE && err != -EAGAIN && err != -EPROTO && err != TRS_PATH_DENIED &&
	    !(err == -ENOENT && op->admin_cmd->request.open.epoch))
		pr_info_ratelimited("rejected admin command %u from %s: %s\n", op->cmd.code,
				    trs_format_origin(&path->link.origin, text), error.text);
	if (err) {
		memset(&op->admin_cmd->response, 0, sizeof(op->admin_cmd->response));
		strscpy_pad(op->admin_cmd->response.error_message, error.text,
			    sizeof(op->admin_cmd->response.error_message));
	}
	trs_send_reply(op, err);
}

/* Returns an errno if the admin command must not run. */
static int admit_admin_cmd(struct trs_server_path *path, struct trs_server_session *session,
			   struct trs_op *op)
{
	const char *error_message = trs_check_admin_request(op->cmd.code, &op->admin_cmd->request);

	if (error_message)
		return trs_link_fail(&path->link, -EPROTO, "invalid admin command %u: %s",
				     op->cmd.code, error_message);
	if (is_login_cmd(op))
		return atomic_xchg(&path->login_in_progress, 1) ?
		       trs_link_fail(&path->link, -EPROTO,
				     "a LOGIN or AUTH is already in progress") : 0;
	return atomic_add_unless(get_command_count(session, op), 1, MAX_ADMIN_CMDS) ? 0 : -EAGAIN;
}

void trs_dispatch_op(struct trs_link *link, struct trs_op *op)
{
	struct trs_session_op *session_op = container_of(op, struct trs_session_op, server_op.op);
	struct trs_server_path *path = to_server_path(link);
	/* Pairs with trs_join_session(). */
	struct trs_server_session *session = smp_load_acquire(&path->session);
	int err = op->status;

	if (likely(!op->admin_cmd))
		this_cpu_inc(*path->inflight);
	if (unlikely(!session) && !is_login_cmd(op))
		err = trs_link_fail(link, -EPROTO, "command %u received before LOGIN",
				    op->cmd.code);
	else if (op->admin_cmd)
		err = admit_admin_cmd(path, session, op);

	if (unlikely(err)) {
		trs_send_reply(op, err);
	} else if (op->admin_cmd) {
		INIT_WORK(&session_op->work, run_admin_cmd);
		queue_work(trs_admin_wq, &session_op->work);
	} else {
		trs_server_events->io(session, op);
	}
}
