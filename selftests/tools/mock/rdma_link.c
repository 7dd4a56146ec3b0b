// SPDX-License-Identifier: GPL-2.0-or-later
/* The native protocol on a queue pair: messages and credits. */
#include "native.h"

static struct rdma_cm_id *listener;

static void listen_on_port(const char *address, const char *port)
{
	listener = conn_listen(address, port);
}

static void wait_for_request(struct conn *conn)
{
	conn_wait_for_request(conn, listener);
}

static void start_link(struct link *link)
{
	conn_alloc_buffers(&link->conn);
	link->credits = link->is_server ? 0 : TRS_INITIAL_CREDITS;
	link->credits_to_grant = NR_RECEIVES - (link->is_server ? TRS_INITIAL_CREDITS : 0);
}

static struct link_addresses get_addresses(struct conn *conn)
{
	const struct rdma_addr *addresses = &conn->id->route.addr;

	return (struct link_addresses){ addresses->src_storage, addresses->dst_storage };
}

static void compose_message(struct link *link, const struct item *item, unsigned int flags)
{
	struct trs_message msg = { nullptr, !!item, link->credits_to_grant, flags };
	u32 len = item ? trs_get_payload_len(&item->descriptor, link->is_server) : 0;

	link->descriptor = (void *)link->conn.memory->send + len;
	link->header = (void *)(link->descriptor + msg.nr_descriptors);
	if (item) {
		memcpy(link->conn.memory->send, item->data, len);
		*link->descriptor = item->descriptor;
	}
	trs_finalize_message(link->descriptor, &msg, len);
	link->credits--;
	link->credits_to_grant = 0;
}

void link_post(struct link *link, const u32 *invalidate)
{
	conn_send(&link->conn, (u8 *)(link->header + 1) - link->conn.memory->send, invalidate);
}

static void enqueue_items(struct link *link, const u8 *payload, const struct trs_message *msg)
{
	for (u32 i = 0; i < msg->nr_descriptors; i++) {
		u32 len = trs_get_payload_len(&msg->descriptors[i], !link->is_server);

		link_enqueue_item(link, &msg->descriptors[i], payload, len);
		payload += len;
	}
}

static bool process_message(struct link *link, long deadline)
{
	u64 message[RECEIVE_SIZE / sizeof(u64)];
	int len = conn_receive(&link->conn, message, deadline);
	struct trs_message msg;
	const char *error_message;

	if (len < 0)
		return false;
	error_message = trs_decode_message(message, len, !link->is_server, &msg);
	require(!error_message, "trs sent an invalid message: %s", error_message);
	audit_zero((u8 *)message + len - 8, 4, "a header's reserved field");
	enqueue_items(link, (u8 *)message, &msg);
	link->credits += msg.credits;
	link->credits_to_grant++;
	link->has_received_pong |= msg.flags & TRS_HEADER_PONG;
	link->is_pong_pending |= msg.flags & TRS_HEADER_PING;
	if (link->credits > 0 &&
	    (link->is_pong_pending || link->credits_to_grant >= NR_RECEIVES / 2)) {
		compose_message(link, nullptr, link->is_pong_pending ? TRS_HEADER_PONG : 0);
		link->is_pong_pending = false;
		link_post(link, nullptr);
	}
	return true;
}

static void wait_for_spare_credit(struct link *link)
{
	long deadline = get_time_ms() + TIMEOUT_MS;

	while (link->credits < 2 && process_message(link, deadline))
		;
	require(link->credits >= 2 || link->conn.is_disconnected || link->conn.has_failed,
		"received no credit within %d ms", TIMEOUT_MS);
}

void link_compose(struct link *link, const struct item *item)
{
	wait_for_spare_credit(link);
	compose_message(link, item, 0);
}

static void send_item(struct link *link, const struct item *item, const u32 *invalidate)
{
	link_compose(link, item);
	link_post(link, invalidate);
}

static void send_ping(struct link *link)
{
	wait_for_spare_credit(link);
	compose_message(link, nullptr, TRS_HEADER_PING);
	link_post(link, nullptr);
}

static void expose_bulk(struct link *link, struct trs_descriptor *request)
{
	request->addr = cpu_to_le64((uintptr_t)link->conn.memory->bulk);
	request->key = cpu_to_le32(conn_bind_bulk_window(&link->conn));
}

static bool transfer_bulk(struct link *link, const struct trs_descriptor *request)
{
	return conn_rdma(&link->conn,
			 request->code == TRS_READ ? IBV_WR_RDMA_WRITE : IBV_WR_RDMA_READ,
			 le64_to_cpu(request->addr), le32_to_cpu(request->key),
			 le32_to_cpu(request->len));
}

const struct transport rdma_transport = {
	.violations = rdma_violations,
	.connect = conn_connect,
	.listen = listen_on_port,
	.wait_for_request = wait_for_request,
	.accept = conn_accept,
	.start = start_link,
	.close = conn_close,
	.get_addresses = get_addresses,
	.send = send_item,
	.send_ping = send_ping,
	.process_input = process_message,
	.wait_for_disconnect = conn_wait_for_disconnect,
	.expose_bulk = expose_bulk,
	.transfer_bulk = transfer_bulk,
};
