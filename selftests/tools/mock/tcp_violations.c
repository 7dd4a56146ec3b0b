// SPDX-License-Identifier: GPL-2.0-or-later
/*
 * Violations of the protocol on TCP. A client derives each from a 4 KiB write. A server derives it
 * from the response to a 4 KiB read, or with the prefix "write-" from a request with no data.
 */
#include "tcp_link.h"

constexpr int STALL_TIMEOUT_MS = 15000;
constexpr int STALL_MARGIN_MS = 5000;

static struct tcp_output output;

static void append_item(struct link *link, const struct item *item)
{
	tcp_append_pdu(link, &output, tcp_make_header(link, item), item->data);
}

static void flush_output(struct link *link)
{
	tcp_send_output(link, &output);
	output.len = 0;
}

static void assign_next_tag(struct link *link, struct item *item)
{
	item->descriptor.tag = cpu_to_le64(++link->last_tag);
}

/* The server reports the error, executes nothing more, and leaves the close to the client. */
static void require_digest_error(struct link *link, struct item *item)
{
	long deadline = get_time_ms() + TIMEOUT_MS;

	while (!link->has_received_digest_error && transport->process_input(link, deadline))
		;
	require(link->has_received_digest_error, "the server sent no DIGEST_ERROR");
	item->descriptor.flags = 0;
	assign_next_tag(link, item);
	link_send(link, item, nullptr);
	require(!link_receive(link, item, get_time_ms() + 200),
		"the server executed a request after a wrong digest");
	shutdown(link->conn.socket, SHUT_WR);
}

static void send_with_flipped_bit(struct link *link, struct item *item, size_t offset)
{
	output.bytes[offset] ^= 0x10;
	flush_output(link);
	if (!link->is_server)
		require_digest_error(link, item);
}

static void send_corrupt_header(struct link *link, struct item *item)
{
	append_item(link, item);
	send_with_flipped_bit(link, item, offsetof(struct trs_pdu, offset) + 1);
}

static void send_corrupt_payload(struct link *link, struct item *item)
{
	append_item(link, item);
	send_with_flipped_bit(link, item, output.len / 2);
}

static void send_truncated(struct link *link, struct item *item)
{
	append_item(link, item);
	output.len -= sizeof(__le32);
	flush_output(link);
	shutdown(link->conn.socket, SHUT_WR);
}

static void send_oversized_padding(struct link *link, struct item *item)
{
	struct trs_pdu header = { .len = cpu_to_le32(TRS_MAX_PADDING + 1), .code = TRS_PDU_PING };

	tcp_send_pdu(link, header, nullptr);
}

static void send_misplaced_flag(struct link *link, struct item *item)
{
	struct trs_pdu header = tcp_make_header(link, item);

	header.code = TRS_READ;
	header.flags = TRS_PDU_NO_DATA;
	tcp_send_pdu(link, header, item->data);
}

static void append_fetch(struct link *link, const struct item *item)
{
	struct trs_pdu header = { item->descriptor.tag, .code = TRS_PDU_FETCH };

	tcp_append_pdu(link, &output, header, nullptr);
}

static void append_data(struct link *link, const struct item *item)
{
	struct trs_pdu header = { item->descriptor.tag, .len = item->descriptor.len,
				  .code = TRS_PDU_DATA };

	tcp_append_pdu(link, &output, header, item->data);
}

/* From a client, or from a server for a read. */
static void send_unexpected_fetch(struct link *link, struct item *item)
{
	append_fetch(link, item);
	flush_output(link);
}

static void send_unfetched_data(struct link *link, struct item *item)
{
	append_data(link, item);
	flush_output(link);
}

static void send_oversized_inline_write(struct link *link, struct item *item)
{
	item->descriptor.len = cpu_to_le32(TRS_MAX_INLINE_WRITE + TRS_SECTOR);
	tcp_send_pdu(link, tcp_make_header(link, item), nullptr);
}

/* Sends the write without its data, and consumes the FETCH. */
static void start_bulk_write(struct link *link, struct item *item)
{
	struct trs_pdu header;

	item->descriptor.flags = TRS_DESCRIPTOR_BULK;
	link_send(link, item, nullptr);
	do {
		require(recv(link->conn.socket, &header, sizeof(header), MSG_WAITALL) ==
			sizeof(header), "the server sent no FETCH");
	} while (header.code == TRS_PDU_PING || header.code == TRS_ASYNC_EVENT);
	require(header.code == TRS_PDU_FETCH, "received code %u, expected FETCH", header.code);
}

static void send_data_with_other_tag(struct link *link, struct item *item)
{
	start_bulk_write(link, item);
	assign_next_tag(link, item);
	send_unfetched_data(link, item);
}

static void send_long_data(struct link *link, struct item *item)
{
	start_bulk_write(link, item);
	item->descriptor.len = cpu_to_le32(BULK_SIZE);
	send_unfetched_data(link, item);
}

static void send_short_data(struct link *link, struct item *item)
{
	start_bulk_write(link, item);
	item->descriptor.len = cpu_to_le32(TRS_SECTOR);
	send_unfetched_data(link, item);
}

static void send_corrupt_data(struct link *link, struct item *item)
{
	start_bulk_write(link, item);
	append_data(link, item);
	send_with_flipped_bit(link, item, output.len / 2);
}

/* Sends @count reads, and never reads a response. */
static void send_reads(struct link *link, struct item *item, u32 len, int count)
{
	item->descriptor.code = TRS_READ;
	item->descriptor.len = cpu_to_le32(len);
	while (count--) {
		append_item(link, item);
		assign_next_tag(link, item);
		if (!count || output.len == sizeof(output.bytes))
			flush_output(link);
	}
}

static void send_too_many_requests(struct link *link, struct item *item)
{
	send_reads(link, item, BULK_SIZE, TRS_MAX_OUTSTANDING + 1024);
	require(transport->wait_for_disconnect(&link->conn, get_time_ms() + TIMEOUT_MS),
		"the server accepts more than %d outstanding requests", TRS_MAX_OUTSTANDING);
}

/* Its pings rule out the server's heartbeat timeout as the cause of the disconnect. */
static void require_stall_timeout(struct link *link)
{
	long start = get_time_ms(), elapsed_ms;

	do {
		transport->send_ping(link);
		transport->send_ping(link->healthy_link);
		elapsed_ms = get_time_ms() - start;
		require(elapsed_ms < STALL_TIMEOUT_MS + STALL_MARGIN_MS,
			"still connected after a stall of %ld ms", elapsed_ms);
	} while (!transport->wait_for_disconnect(&link->conn, get_time_ms() + 250));
	require(elapsed_ms > STALL_TIMEOUT_MS - 1500, "disconnected after only %ld ms", elapsed_ms);
	printf("disconnected after a stall of %ld ms\n", elapsed_ms);
}

static void stop_reading(struct link *link, struct item *item)
{
	send_reads(link, item, BULK_SIZE, 64);
	require_stall_timeout(link);
}

static void withhold_data(struct link *link, struct item *item)
{
	start_bulk_write(link, item);
	require_stall_timeout(link);
}

static void send_early_response(struct link *link, struct item *item)
{
	item->descriptor.status = 0;
	append_item(link, item);
	flush_output(link);
}

/* In one packet, so that the client cannot have sent the data in between. */
static void send_fetch_and_response(struct link *link, struct item *item)
{
	append_fetch(link, item);
	send_early_response(link, item);
}

static void send_repeated_fetch(struct link *link, struct item *item)
{
	append_fetch(link, item);
	send_unexpected_fetch(link, item);
}

const struct violation tcp_violations[] = {
	{ "corrupt-header", send_corrupt_header },
	{ "corrupt-payload", send_corrupt_payload },
	{ "truncated", send_truncated },
	{ "oversized-padding", send_oversized_padding },
	{ "misplaced-flag", send_misplaced_flag },
	{ "unexpected-fetch", send_unexpected_fetch },
	{ "unfetched-data", send_unfetched_data },
	/* Client. */
	{ "oversized-inline-write", send_oversized_inline_write },
	{ "data-with-other-tag", send_data_with_other_tag },
	{ "long-data", send_long_data },
	{ "short-data", send_short_data },
	{ "corrupt-data", send_corrupt_data },
	{ "too-many-requests", send_too_many_requests },
	{ "never-read", stop_reading },
	{ "withheld-data", withhold_data },
	/* Server. */
	{ "write-early-response", send_early_response },
	{ "write-response-with-fetch", send_fetch_and_response },
	{ "write-repeated-fetch", send_repeated_fetch },
	{}
};
