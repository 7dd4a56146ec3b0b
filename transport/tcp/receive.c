// SPDX-License-Identifier: GPL-2.0-or-later
/* Feeds a socket's packets to the parser, and copies each payload straight to its destination. */
#include <linux/skbuff.h>

#include "../sockaddr.h"
#include "../trace.h"
#include "client.h"
#include "receive.h"
#include "server.h"

/* A server leaves the close to its client, so that the client's path counts the error too. */
static int handle_digest_error(struct trs_tcp_conn *tcp, const char *receiver_name)
{
	char route[TRS_ROUTE_TEXT_SIZE];

	trs_count(tcp->link->counters, TRS_DIGEST_ERRORS, 1);
	if (!tcp->link->is_server)
		return trs_link_fail(tcp->link, -EBADMSG,
				     "CRC32C digest mismatch on queue %u: the %s received corrupted data",
				     tcp->conn->index, receiver_name);
	pr_warn_ratelimited("path %s: CRC32C digest mismatch on queue %u\n",
			    trs_format_route(&tcp->link->route, route), tcp->conn->index);
	trs_tcp_queue_control_pdu(tcp, TRS_SEND_DIGEST_ERROR, 0);
	return -EBADMSG;
}

static int handle_header(struct trs_tcp_conn *tcp, const struct trs_pdu *pdu)
{
	tcp->receiver.cursor = (struct trs_cursor) { };
	if (pdu->code == TRS_PDU_PING || pdu->code == TRS_PDU_PONG)
		return 0;
	if (unlikely(pdu->code == TRS_PDU_DIGEST_ERROR))
		return handle_digest_error(tcp, "server");
	return tcp->link->is_server ? trs_tcp_handle_client_pdu(tcp, pdu) :
				      trs_tcp_handle_server_pdu(tcp, pdu);
}

static void handle_pdu_end(struct trs_tcp_conn *tcp, const struct trs_pdu *pdu)
{
	struct trs_receiver *receiver = &tcp->receiver;

	if (likely(receiver->op)) {
		list_add_tail(&receiver->op->node, &receiver->ops);
		receiver->nr_ops++;
		receiver->op = NULL;
	} else if (pdu->code == TRS_PDU_PING) {
		trs_tcp_queue_control_pdu(tcp, TRS_SEND_PONG, le32_to_cpu(pdu->len));
	} else if (pdu->code == TRS_PDU_PONG) {
		trs_conn_handle_pong(tcp->conn);
	} else if (tcp->link->is_server) {
		trs_tcp_end_client_pdu(tcp, pdu);
	}
}

/* Returns an errno if the rest of the stream must be discarded. */
static int parse_block(struct trs_tcp_conn *tcp, struct trs_bytes input)
{
	struct trs_parser *parser = &tcp->receiver.parser;
	struct trs_bytes payload;
	int err = 0;

	while (!err) {
		switch (trs_parse_stream(parser, &input, &payload)) {
		case TRS_PARSED_NOTHING:
			return 0;
		case TRS_PARSED_HEADER:
			err = handle_header(tcp, &parser->header);
			break;
		case TRS_PARSED_PAYLOAD:
			trs_cursor_write(&tcp->receiver.cursor, payload.data, payload.len);
			break;
		case TRS_PARSED_END:
			handle_pdu_end(tcp, &parser->header);
			break;
		case TRS_PARSED_WRONG_DIGEST:
			return handle_digest_error(tcp, "client");
		case TRS_PARSED_INVALID:
			return trs_link_fail(tcp->link, -EPROTO, "invalid message: %s (code %u)",
					     parser->error_message, parser->header.code);
		}
	}
	return err;
}

static int parse_packet(read_descriptor_t *descriptor, struct sk_buff *skb, unsigned int offset,
			size_t len)
{
	struct trs_tcp_conn *tcp = descriptor->arg.data;
	struct skb_seq_state iterator;
	struct trs_bytes block;
	u32 consumed;

	descriptor->count -= min(descriptor->count, len);
	if (unlikely(tcp->receiver.is_discarding))
		return len;
	skb_prepare_seq_read(skb, offset, offset + len, &iterator);
	for (consumed = 0; consumed < len; consumed += block.len) {
		block.len = skb_seq_read(consumed, &block.data, &iterator);
		block.len = min_t(u32, block.len, len - consumed);
		if (unlikely(!block.len || parse_block(tcp, block))) {
			tcp->receiver.is_discarding = true;
			break;
		}
	}
	skb_abort_seq_read(&iterator);
	return len;
}

static void deliver_ops(struct trs_tcp_conn *tcp)
{
	if (tcp->link->is_server)
		trs_tcp_dispatch_requests(tcp);
	else
		trs_tcp_complete_responses(tcp);
	INIT_LIST_HEAD(&tcp->receiver.ops);
	tcp->receiver.nr_ops = 0;
}

/**
 * trs_tcp_receive() - process what the socket has received
 * @tcp: the connection
 * @budget: the bytes after which to stop
 *
 * Context: Under the socket's lock. May sleep only with TLS.
 * Return: true if it stopped for @budget.
 */
bool trs_tcp_receive(struct trs_tcp_conn *tcp, size_t budget)
{
	read_descriptor_t descriptor = { .arg.data = tcp, .count = budget };
	struct trs_receiver *receiver = &tcp->receiver;
	int result;

	if (unlikely(trs_link_error(tcp->link)))
		receiver->is_discarding = true;
	result = tcp->socket->ops->read_sock(tcp->socket->sk, &descriptor, parse_packet);
	if (unlikely(result < 0 && result != -EAGAIN))
		trs_link_fail(tcp->link, result == -EBADMSG ? result : -ECONNRESET,
			      "cannot receive on queue %u: %pe", tcp->conn->index, ERR_PTR(result));
	if (result <= 0)
		return false;
	trace_trs_receive(tcp->conn, receiver->pass_number++, receiver->nr_ops, result);
	trs_count(tcp->link->counters, TRS_MESSAGES_RECEIVED, 1);
	if (likely(!receiver->is_discarding))
		trs_conn_record_activity(tcp->conn);
	if (receiver->nr_ops)
		deliver_ops(tcp);
	return !descriptor.count;
}
