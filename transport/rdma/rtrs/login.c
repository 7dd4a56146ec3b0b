// SPDX-License-Identifier: GPL-2.0-or-later
/* A client's link: its handshake, its login (the info exchange), and its memory. */
#include <linux/random.h>
#include <linux/slab.h>

#include "buffer.h"
#include "login.h"
#include "send.h"
#include "session.h"

/* Each link has its own path UUID on the server, so that a probe can test that link alone. */
static void make_path_uuid(const struct trs_link_name *name, uuid_t *path)
{
	*path = name->path;
	path->b[UUID_SIZE - 1] ^= name->generation;
	path->b[UUID_SIZE - 2] ^= name->generation >> 8;
}

void trs_rtrs_fill_request(struct trs_link *link, struct trs_connect_request *request)
{
	make_path_uuid(&link->name, &request->path);
	request->flags = link->must_join ? TRS_RTRS_MUST_JOIN : TRS_MAY_CREATE;
}

/* Only the first queue pair's accept counts. */
int trs_rtrs_handle_accept(struct trs_link *link, const struct trs_connect_reply *reply)
{
	struct trs_rtrs_client_link *link_state;
	struct trs_rtrs_geometry geometry;
	const char *error_message;

	if (link->state)
		return 0;
	error_message = trs_rtrs_decode_accept(reply, &geometry);
	if (error_message)
		return trs_link_fail(link, -EPROTO, "invalid accept: %s", error_message);
	link->max_io = min3(geometry.max_io, (u32)TRS_RTRS_MAX_IO,
			    trs_get_adapter_config(trs_link_device(link)).client_max_io);
	if (link->max_io < PAGE_SIZE)
		return trs_link_fail(link, -EPROTO,
				     "max_io (%u bytes) is less than a page (%lu bytes)",
				     link->max_io, PAGE_SIZE);
	link_state = kzalloc(sizeof(*link_state), GFP_NOIO);
	if (!link_state)
		return trs_link_fail(link, -ENOMEM, "out of memory");
	link_state->geometry = geometry;
	link_state->nr_chunks = min_t(u32, geometry.depth, TRS_RTRS_MAX_CHUNKS);
	link_state->offset_bits = trs_rtrs_get_offset_bits(geometry.depth);
	link->state = link_state;
	return 0;
}

/* Called when the first queue pair starts. */
int trs_rtrs_client_link_start(struct trs_rtrs_queue *queue)
{
	struct trs_rtrs_client_link *link_state = queue->link->state;
	struct trs_rtrs_info_response *info;

	link_state->unfenced_link = kzalloc(sizeof(*link_state->unfenced_link), GFP_KERNEL);
	link_state->reply = kzalloc(sizeof(*link_state->reply), GFP_KERNEL);
	if (!link_state->unfenced_link || !link_state->reply)
		return -ENOMEM;
	return trs_rtrs_buffer_alloc(queue->link, &link_state->slots,
				     TRS_RTRS_ADMIN_SLOT + TRS_RTRS_ADMIN_SIZE, DMA_TO_DEVICE) ?:
	       trs_rtrs_buffer_alloc(queue->link, &queue->info,
				     struct_size(info, descs, link_state->geometry.depth),
				     DMA_FROM_DEVICE);
}

void trs_rtrs_client_link_drained(struct trs_link *link)
{
	struct trs_rtrs_client_link *link_state = link->state;

	trs_rtrs_buffer_free(link, &link_state->slots);
	if (!link_state->unfenced_link ||
	    bitmap_empty(link_state->unfenced_link->chunks, TRS_RTRS_MAX_CHUNKS))
		return;
	link_state->unfenced_link->name = link->name;
	trs_rtrs_add_unfenced_link(link->session_state, link_state->unfenced_link);
	link_state->unfenced_link = NULL;
}

void trs_rtrs_client_link_free(struct trs_link *link)
{
	struct trs_rtrs_client_link *link_state = link->state;

	kfree(link_state->unfenced_link);
	kfree(link_state->reply);
	kfree(link_state);
}

int trs_rtrs_send_login(struct trs_rtrs_queue *queue, struct trs_op *op)
{
	struct trs_link *link = queue->link;
	struct trs_rtrs_client_link *link_state = link->state;
	struct trs_rtrs_info_request *info;

	if (!trs_rtrs_has_sq_space(queue, 1))
		return -EBUSY;
	strscpy(link_state->sessname, op->admin_cmd->request.login.sessname,
		sizeof(link_state->sessname));
	info = trs_rtrs_sync_for_cpu(link, &link_state->slots, TRS_RTRS_ADMIN_SLOT, sizeof(*info));
	info->type = cpu_to_le16(TRS_RTRS_INFO_REQUEST);
	strscpy(info->sessname, link_state->sessname, sizeof(info->sessname));
	trs_rtrs_add_wr(queue, IB_WR_SEND);
	trs_rtrs_add_sge(queue,
			 trs_rtrs_sync_for_device(link, &link_state->slots, TRS_RTRS_ADMIN_SLOT,
						  sizeof(*info)),
			 sizeof(*info));
	trs_rtrs_end_wr_chain(queue, NULL);
	list_del(&op->node);
	link_state->login = op;
	return 0;
}

/*
 * RTRS servers send no host ID. One that accepted must_join knew the session, and so is the
 * session's server. Any other is treated as a new server at this address.
 */
static void make_login_response(const struct trs_link *link,
				struct trs_login_response *login_response)
{
	memset(login_response, 0, sizeof(*login_response));
	if (link->must_join)
		return;
	import_uuid(&login_response->host_id, link->route.dst.bytes);
	uuid_gen(&login_response->boot_id);
	login_response->state = cpu_to_le64(get_random_u64());
}

const char *trs_rtrs_handle_info_response(struct trs_rtrs_queue *queue, u32 len)
{
	struct trs_rtrs_client_link *link_state = queue->link->state;
	const char *error_message;
	LIST_HEAD(done);

	error_message = trs_rtrs_decode_info_response(queue->info.data, len, &link_state->geometry,
						      link_state->chunks, link_state->nr_chunks);
	if (error_message)
		return error_message;
	spin_lock_bh(&queue->lock);
	if (link_state->login) {
		make_login_response(queue->link, &link_state->login->admin_cmd->response.login);
		list_add(&link_state->login->node, &done);
		link_state->login = NULL;
		trs_rtrs_set_state(queue, TRS_QUEUE_LIVE);
	} else {
		error_message = "an info response before the info request";
	}
	spin_unlock_bh(&queue->lock);
	trs_rtrs_complete_ops(queue, &done);
	return error_message;
}
