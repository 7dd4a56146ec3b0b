// SPDX-License-Identifier: GPL-2.0-or-later
/*
 * A client's admin commands, translated to RNBD. An OPEN takes two requests: the version exchange,
 * then the open. A CLOSE after a lost open also takes two: it repeats the open to learn the device
 * ID.
 */
#include "admin.h"
#include "admin_response.h"
#include "login.h"
#include "request.h"
#include "session.h"

/* Returned for an admin command that has been posted and has not completed. */
#define IN_PROGRESS	(-EINPROGRESS)

static int check_uuid(const struct trs_link *link, struct trs_op *op)
{
	const struct trs_open *open = &op->admin_cmd->request.open;
	uuid_t uuid;

	trs_rtrs_make_disk_uuid(link, op, &uuid);
	if (uuid_is_null(&open->uuid) || uuid_equal(&open->uuid, &uuid))
		return 0;
	return trs_rtrs_set_error(op, -EMEDIUMTYPE,
				  "an RNBD server cannot verify that %.128s has the UUID %pUb",
				  open->name, &open->uuid);
}

static int post_open_or_close(struct trs_rtrs_queue *queue, struct trs_op *op)
{
	struct trs_rtrs_client_link *link_state = queue->link->state;
	struct trs_rtrs_request request;
	enum trs_rnbd_type type;
	u32 device;
	int err;

	err = op->cmd.code == TRS_OPEN ? check_uuid(queue->link, op) : 0;
	err = err ?: trs_rtrs_begin_admin_cmd(queue, op, &device);
	/* -ENOENT: the mapping was never opened, so the CLOSE succeeds. */
	if (err < 0)
		return err == -ENOENT ? 0 : err;
	if (op->cmd.code == TRS_OPEN)
		type = link_state->versions_negotiated ? TRS_RNBD_OPEN : TRS_RNBD_VERSIONS;
	else
		type = err ? TRS_RNBD_OPEN : TRS_RNBD_CLOSE;
	if (!trs_rtrs_can_post(queue, 0, true) || trs_rtrs_alloc_chunk(queue, op, NULL))
		return -EBUSY;

	link_state->posted = type;
	trs_rnbd_encode_admin_cmd(type, &op->admin_cmd->request.open, device,
				  trs_rtrs_sync_for_cpu(queue->link, &link_state->slots,
							TRS_RTRS_ADMIN_SLOT, TRS_RTRS_ADMIN_SIZE),
				  &request);
	sg_init_one(&link_state->reply_sg, link_state->reply, request.data_len);
	op->sg = &link_state->reply_sg;
	op->nents = 1;
	/* If the reply cannot be mapped, a later flush retries: the periodic one at the latest. */
	return trs_rtrs_post_request(queue, op, &request, TRS_RTRS_ADMIN_SLOT) ? IN_PROGRESS :
										 -EBUSY;
}

static int post_admin_cmd(struct trs_rtrs_queue *queue, struct trs_op *op)
{
	switch (op->cmd.code) {
	case TRS_LOGIN:
		return trs_rtrs_send_login(queue, op) ?: IN_PROGRESS;
	case TRS_FENCE:
		return trs_rtrs_check_fence(queue, &op->admin_cmd->request.fence);
	case TRS_OPEN:
	case TRS_CLOSE:
		return post_open_or_close(queue, op);
	case TRS_QUERY:
		/* Only an open describes a disk, and its result needs a new handle. */
		return -ESTALE;
	default:
		return trs_rtrs_set_error(op, -EOPNOTSUPP,
					  "RTRS does not support key authentication");
	}
}

void trs_rtrs_post_admin_cmds(struct trs_rtrs_queue *queue, struct list_head *done)
{
	struct trs_op *op, *next;
	int err;

	list_for_each_entry_safe(op, next, &to_client_queue(queue)->admin_cmds, node) {
		err = post_admin_cmd(queue, op);
		if (err == -EBUSY || err == IN_PROGRESS)
			continue;
		op->status = err;
		list_move_tail(&op->node, done);
	}
}
