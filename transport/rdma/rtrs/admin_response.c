// SPDX-License-Identifier: GPL-2.0-or-later
/* The responses to a client's admin commands, translated from RNBD. */
#include "admin_response.h"
#include "session.h"
#include "uuid.h"

int trs_rtrs_set_error(struct trs_op *op, int err, const char *format, ...)
{
	va_list args;

	va_start(args, format);
	vsnprintf(op->admin_cmd->response.error_message,
		  sizeof(op->admin_cmd->response.error_message), format, args);
	va_end(args);
	return err;
}

/* RNBD has no UUIDs, so derive one from the session name and the export name. */
void trs_rtrs_make_disk_uuid(const struct trs_link *link, const struct trs_op *op, uuid_t *uuid)
{
	const struct trs_rtrs_client_link *link_state = link->state;

	trs_rtrs_name_to_uuid(link_state->sessname, op->admin_cmd->request.open.name, uuid);
}

static void set_open_error(struct trs_op *op)
{
	const char *name = op->admin_cmd->request.open.name;

	if (op->status == -EPERM)
		op->status = trs_rtrs_set_error(op, -EBUSY,
						"%.200s has a writer on the RNBD server", name);
	else
		trs_rtrs_set_error(op, 0, "the RNBD server cannot open %.180s: %pe", name,
				   ERR_PTR(op->status));
}

void trs_rtrs_complete_admin_cmd(struct trs_rtrs_queue *queue, struct trs_op *op,
				 struct list_head *done)
{
	struct trs_rtrs_client_link *link_state = queue->link->state;
	struct trs_disk_info *info = &op->admin_cmd->response.disk;
	bool needs_next_request = !op->status &&
		link_state->posted != (op->cmd.code == TRS_OPEN ? TRS_RNBD_OPEN : TRS_RNBD_CLOSE);
	u32 device = 0;

	link_state->versions_negotiated = needs_next_request &&
					  link_state->posted == TRS_RNBD_VERSIONS;
	if (link_state->posted == TRS_RNBD_OPEN && !op->status) {
		device = trs_rnbd_decode_open_reply(&link_state->reply->open, info);
		trs_rtrs_make_disk_uuid(queue->link, op, &info->uuid);
		info->flags |= cpu_to_le32(TRS_DISK_NO_LOSS_COUNT);
		if (op->admin_cmd->request.open.access == TRS_ACCESS_MIGRATION)
			info->flags |= cpu_to_le32(TRS_DISK_TWO_WRITERS);
	}
	if (!link_state->versions_negotiated)
		op->status = trs_rtrs_end_admin_cmd(queue->link->session_state, op,
						    link_state->posted, device);
	if (op->cmd.code == TRS_OPEN && op->status)
		set_open_error(op);
	list_add_tail(&op->node, needs_next_request && !op->status ?
		      &to_client_queue(queue)->admin_cmds : done);
}
