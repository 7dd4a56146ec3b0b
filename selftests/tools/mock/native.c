// SPDX-License-Identifier: GPL-2.0-or-later
#include "native.h"

const struct transport *transport = &rdma_transport;

void link_start(struct link *link, bool is_server)
{
	*link = (struct link){ link->conn, is_server };
	transport->start(link);
}

void link_enqueue_item(struct link *link, const struct trs_descriptor *descriptor,
		       const void *payload, u32 payload_len)
{
	struct item **end = &link->received_items;

	while (*end)
		end = &(*end)->next;
	*end = calloc(1, sizeof(**end));
	require(*end, "out of memory");
	(*end)->descriptor = *descriptor;
	memcpy((*end)->data, payload, payload_len);
	audit_item(*end, !link->is_server);
}

static void dequeue_item(struct link *link, struct item *item)
{
	struct item *first = link->received_items;

	link->received_items = first->next;
	*item = *first;
	free(first);
}

void link_close(struct link *link)
{
	struct item unread;

	while (link->received_items)
		dequeue_item(link, &unread);
	transport->close(&link->conn);
}

void link_send(struct link *link, const struct item *item, const u32 *invalidate)
{
	transport->send(link, item, invalidate);
}

bool link_receive(struct link *link, struct item *item, long deadline)
{
	while (!link->received_items) {
		if (!transport->process_input(link, deadline))
			return false;
	}
	dequeue_item(link, item);
	return true;
}

bool link_ping(struct link *link)
{
	long deadline = get_time_ms() + TIMEOUT_MS;

	link->has_received_pong = false;
	transport->send_ping(link);
	while (!link->has_received_pong && transport->process_input(link, deadline))
		;
	return link->has_received_pong;
}

bool link_wait_for_disconnect(struct link *link, long deadline)
{
	while (transport->process_input(link, deadline))
		;
	return transport->wait_for_disconnect(&link->conn, deadline);
}
