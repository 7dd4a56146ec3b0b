// SPDX-License-Identifier: GPL-2.0-or-later
/* The native protocol on a TCP socket. A bulk write is one with TRS_PDU_NO_DATA. */
#include <linux/crc32c.h>
#include <linux/minmax.h>
#include <netinet/tcp.h>
#include <poll.h>
#include <unistd.h>

#include "tcp_link.h"

static const u8 padding[TRS_MAX_PADDING];
static int listener;

static void enable_option(int socket, int level, int name)
{
	check(setsockopt(socket, level, name, &(int){ 1 }, sizeof(int)));
}

static int create_socket(const struct sockaddr *address)
{
	int result = socket(address->sa_family, SOCK_STREAM, 0);

	check(result < 0);
	enable_option(result, SOL_TCP, TCP_NODELAY);
	return result;
}

int tcp_connect_socket(const char *src, const char *dst)
{
	struct sockaddr_storage from, to;
	struct sockaddr *server_address = parse_address(dst, "1236", &to);
	int socket = create_socket(server_address);

	if (src)
		check(bind(socket, parse_address(src, nullptr, &from), sizeof(from)));
	check(connect(socket, server_address, sizeof(to)));
	return socket;
}

static bool wait_for_event(struct conn *conn, short events, long deadline)
{
	long remaining_ms = deadline - get_time_ms();

	return poll(&(struct pollfd){ conn->socket, events }, 1, max(remaining_ms, 0)) > 0;
}

static void send_bytes(struct conn *conn, const void *bytes, size_t len)
{
	conn->is_disconnected |= send(conn->socket, bytes, len, MSG_NOSIGNAL) != (ssize_t)len;
}

/* Returns false on disconnect. */
static bool receive_bytes(struct conn *conn, void *bytes, size_t len)
{
	while (len && !conn->is_disconnected) {
		ssize_t received;

		require(wait_for_event(conn, POLLIN, get_time_ms() + TIMEOUT_MS),
			"timed out with %zu bytes missing", len);
		received = recv(conn->socket, bytes, len, 0);
		conn->is_disconnected = received <= 0;
		bytes += max(received, 0);
		len -= max(received, 0);
	}
	return !len;
}

static bool connect_to_server(struct conn *conn, const char *src, const char *dst,
			      const void *request, size_t len)
{
	*conn = (struct conn){ tcp_connect_socket(src, dst) };
	send_bytes(conn, request, len);
	require(receive_bytes(conn, &conn->reply, sizeof(conn->reply)),
		"the server closed the socket without a connect reply");
	return !conn->reply.error;
}

static void listen_on_port(const char *address, const char *port)
{
	struct sockaddr_storage storage;
	struct sockaddr *local_address = parse_address(address, port, &storage);

	listener = create_socket(local_address);
	enable_option(listener, SOL_SOCKET, SO_REUSEADDR);
	check(bind(listener, local_address, sizeof(storage)));
	check(listen(listener, 8));
}

static void close_conn(struct conn *conn)
{
	close(conn->socket);
	free(conn->memory);
}

static void wait_for_request(struct conn *conn)
{
	for (;;) {
		*conn = (struct conn){ accept(listener, nullptr, nullptr) };
		check(conn->socket < 0);
		if (receive_bytes(conn, &conn->request, sizeof(conn->request)))
			return;
		/* The client has aborted this connect. */
		close_conn(conn);
	}
}

static void accept_conn(struct conn *conn, const struct trs_connect_reply *reply, size_t len)
{
	send_bytes(conn, reply, len);
}

static void start_link(struct link *link)
{
	link->conn.memory = calloc(1, sizeof(*link->conn.memory));
	check(!link->conn.memory);
}

static struct link_addresses get_addresses(struct conn *conn)
{
	struct link_addresses addresses;

	check(getsockname(conn->socket, (void *)&addresses.local,
			  &(socklen_t){ sizeof(addresses.local) }));
	check(getpeername(conn->socket, (void *)&addresses.peer,
			  &(socklen_t){ sizeof(addresses.peer) }));
	return addresses;
}

struct trs_pdu tcp_make_header(const struct link *link, const struct item *item)
{
	const struct trs_descriptor *descriptor = &item->descriptor;
	bool has_no_data = (descriptor->flags & TRS_DESCRIPTOR_BULK) &&
			   descriptor->code == TRS_WRITE && !link->is_server;

	return (struct trs_pdu){
		.tag = descriptor->tag,
		.offset = descriptor->offset,
		.handle = descriptor->handle,
		.len = descriptor->len,
		.status = descriptor->status,
		.code = descriptor->code,
		.flags = (descriptor->flags & TRS_CMD_FLAGS) | (has_no_data ? TRS_PDU_NO_DATA : 0),
	};
}

static __le32 compute_digest(const void *bytes, size_t len)
{
	return cpu_to_le32(~crc32c(~0U, bytes, len));
}

static void append_bytes(struct tcp_output *output, const void *bytes, size_t len)
{
	require(len <= sizeof(output->bytes) - output->len, "%zu bytes exceed the output", len);
	memcpy(output->bytes + output->len, bytes, len);
	output->len += len;
}

void tcp_append_pdu(const struct link *link, struct tcp_output *output, struct trs_pdu header,
		    const void *payload)
{
	u32 len = trs_pdu_get_payload_len(&header, link->is_server);

	header.digest = compute_digest(&header, offsetof(struct trs_pdu, digest));
	append_bytes(output, &header, sizeof(header));
	if (!len || !payload)
		return;
	append_bytes(output, payload, len);
	append_bytes(output, &(__le32){ compute_digest(payload, len) }, sizeof(__le32));
}

void tcp_send_output(struct link *link, const struct tcp_output *output)
{
	send_bytes(&link->conn, output->bytes, output->len);
}

void tcp_send_pdu(struct link *link, struct trs_pdu header, const void *payload)
{
	static struct tcp_output output;

	output.len = 0;
	tcp_append_pdu(link, &output, header, payload);
	tcp_send_output(link, &output);
}

/* A server may also fetch an inline write, if it had no buffer for it. */
static void send_item(struct link *link, const struct item *item, const u32 *invalidate)
{
	struct trs_pdu header = tcp_make_header(link, item);

	if (header.code == TRS_WRITE && !link->is_server) {
		link->last_write = header;
		if (!(header.flags & TRS_PDU_NO_DATA))
			memcpy(link->conn.memory->bulk, item->data, le32_to_cpu(header.len));
	}
	tcp_send_pdu(link, header, item->data);
}

static void send_ping(struct link *link)
{
	tcp_send_pdu(link, (struct trs_pdu){ .code = TRS_PDU_PING }, nullptr);
}

static void send_data(struct link *link, const struct trs_pdu *fetch)
{
	struct trs_pdu header = { fetch->tag, .len = link->last_write.len, .code = TRS_PDU_DATA };

	require(fetch->tag == link->last_write.tag, "FETCH has tag %llu, expected %llu",
		(u64)le64_to_cpu(fetch->tag), (u64)le64_to_cpu(link->last_write.tag));
	tcp_send_pdu(link, header, link->conn.memory->bulk);
}

static void enqueue_command(struct link *link, const struct trs_pdu *header, const u8 *payload,
			    u32 payload_len)
{
	struct trs_descriptor descriptor = {
		.tag = header->tag,
		.offset = header->offset,
		.handle = header->handle,
		.len = header->len,
		.status = header->status,
		.code = header->code,
		.flags = (header->flags & TRS_CMD_FLAGS) |
			 (header->flags & TRS_PDU_NO_DATA ? TRS_DESCRIPTOR_BULK : 0),
	};

	if (header->code == TRS_READ && payload_len > INLINE_MAX)
		memcpy(link->conn.memory->bulk, payload, payload_len);
	link_enqueue_item(link, &descriptor, payload, payload_len);
}

static void handle_pdu(struct link *link, const struct trs_pdu *header, const u8 *payload,
		       u32 payload_len)
{
	switch (header->code) {
	case TRS_PDU_PING:
		audit_zero(payload, payload_len, "a ping's padding");
		tcp_send_pdu(link, (struct trs_pdu){ .len = header->len, .code = TRS_PDU_PONG },
			     padding);
		break;
	case TRS_PDU_PONG:
		audit_zero(payload, payload_len, "a pong's padding");
		link->has_received_pong = true;
		break;
	case TRS_PDU_FETCH:
		send_data(link, header);
		break;
	case TRS_PDU_DATA:
		memcpy(link->conn.memory->bulk, payload, payload_len);
		link->has_received_data = true;
		break;
	case TRS_PDU_DIGEST_ERROR:
		link->has_received_digest_error = true;
		break;
	default:
		enqueue_command(link, header, payload, payload_len);
	}
}

static void audit_header(const struct link *link, const struct trs_pdu *header)
{
	struct trs_parser parser = { .is_from_server = !link->is_server, .has_digests = true };
	struct trs_bytes input = { (const u8 *)header, sizeof(*header) }, payload;

	require(trs_parse_stream(&parser, &input, &payload) == TRS_PARSED_HEADER,
		"trs sent an invalid header: %s", parser.error_message ?: "wrong digest");
}

static bool process_pdu(struct link *link, long deadline)
{
	static u8 payload[BULK_SIZE];
	struct conn *conn = &link->conn;
	struct trs_pdu header;
	__le32 digest;
	u32 len;

	if (conn->is_disconnected || !wait_for_event(conn, POLLIN, deadline) ||
	    !receive_bytes(conn, &header, sizeof(header)))
		return false;
	audit_header(link, &header);
	len = trs_pdu_get_payload_len(&header, !link->is_server);
	require(len <= sizeof(payload), "a payload of %u bytes exceeds max_io", len);
	if (len) {
		if (!receive_bytes(conn, payload, len) ||
		    !receive_bytes(conn, &digest, sizeof(digest)))
			return false;
		require(digest == compute_digest(payload, len), "trs sent a wrong payload digest");
	}
	handle_pdu(link, &header, payload, len);
	return true;
}

/* Reads nothing. */
static bool wait_for_disconnect(struct conn *conn, long deadline)
{
	conn->is_disconnected = conn->is_disconnected || wait_for_event(conn, POLLRDHUP, deadline);
	return conn->is_disconnected;
}

static bool fetch_data(struct link *link, const struct trs_descriptor *request)
{
	long deadline = get_time_ms() + TIMEOUT_MS;

	link->has_received_data = false;
	tcp_send_pdu(link, (struct trs_pdu){ request->tag, .code = TRS_PDU_FETCH }, nullptr);
	while (!link->has_received_data && process_pdu(link, deadline))
		;
	return link->has_received_data;
}

const struct transport tcp_transport = {
	.features = TRS_FEATURE_DIGEST,
	.violations = tcp_violations,
	.connect = connect_to_server,
	.listen = listen_on_port,
	.wait_for_request = wait_for_request,
	.accept = accept_conn,
	.start = start_link,
	.close = close_conn,
	.get_addresses = get_addresses,
	.send = send_item,
	.send_ping = send_ping,
	.process_input = process_pdu,
	.wait_for_disconnect = wait_for_disconnect,
	.transfer_bulk = fetch_data,
};
