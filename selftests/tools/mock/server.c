// SPDX-License-Identifier: GPL-2.0-or-later
/*
 * A native server of one RAM disk, for one link of one connection at a time.
 * The first read at N MiB triggers the Nth violation on the command line, or the first write if
 * the violation's name starts with "write-".
 */
#include <unistd.h>

#include "mock.h"
#include "native.h"

constexpr int MIB = 1 << 20;
constexpr u32 DISK_SIZE = 64 * MIB;

static u8 disk[DISK_SIZE];
static const struct violation *planned_violations[DISK_SIZE / MIB];
static const char *secret;
static struct trs_login_request login_request;
static const struct trs_login_response login_response = {
	{ { 1 } },
	{ { 2 } },
	.state = 1,
	.nonce = { 3 },
};

/* The latest request, whose address and key its response does not repeat. */
static struct trs_descriptor request;

/* With the secret "echo", the server reflects the client's MAC. */
static void handle_auth(struct link *link, const u8 *client_mac,
			struct trs_login_response *admin_response)
{
	struct link_addresses addresses = transport->get_addresses(&link->conn);
	struct auth_input auth_input = {
		.secret = secret,
		.by_server = true,
		.client_address = (struct sockaddr *)&addresses.peer,
		.server_address = (struct sockaddr *)&addresses.local,
		.request = &link->conn.request,
		.login_request = &login_request,
		.login_response = &login_response,
	};

	*admin_response = login_response;
	if (!strcmp(secret, "echo"))
		memcpy(admin_response->mac, client_mac, TRS_MAC_SIZE);
	else
		compute_auth_response(&auth_input, admin_response->mac);
}

static void handle_admin_cmd(struct link *link, struct item *item)
{
	struct trs_admin_response admin_response = {};

	if (request.code == TRS_LOGIN) {
		login_request = item->admin_request.login;
		admin_response.login = login_response;
	} else if (request.code == TRS_AUTH) {
		handle_auth(link, item->admin_request.mac, &admin_response.login);
	} else if (request.code == TRS_OPEN || request.code == TRS_QUERY) {
		puts("opened");
		admin_response.disk = (struct trs_disk_info){
			.uuid = { { 4 } },
			.size = cpu_to_le64(DISK_SIZE),
			.epoch = cpu_to_le64(1),
			.logical_block = cpu_to_le32(TRS_SECTOR),
			.physical_block = cpu_to_le32(TRS_SECTOR),
		};
	}
	item->admin_response = admin_response;
}

static void transfer_data(struct link *link, struct item *item)
{
	bool is_bulk = request.flags & TRS_DESCRIPTOR_BULK;
	u8 *buffer = is_bulk ? link->conn.memory->bulk : item->data;
	u64 offset = le64_to_cpu(request.offset);
	u32 len = le32_to_cpu(request.len);

	require(len <= (is_bulk ? BULK_SIZE : sizeof(item->data)) && offset <= DISK_SIZE - len,
		"a request of %u bytes at offset %llu is out of range", len, offset);
	if (request.code == TRS_READ) {
		memcpy(buffer, disk + offset, len);
		if (is_bulk)
			transport->transfer_bulk(link, &request);
	} else if (!is_bulk || transport->transfer_bulk(link, &request)) {
		memcpy(disk + offset, buffer, len);
	}
}

/* Executes a request, and turns @item into its response. */
static void execute_request(struct link *link, struct item *item)
{
	request = item->descriptor;
	require(le64_to_cpu(request.tag) == ++link->last_tag, "trs skipped or repeated a tag");
	if (trs_is_admin_cmd(request.code))
		handle_admin_cmd(link, item);
	else if (trs_has_data(request.code))
		transfer_data(link, item);
	item->descriptor = (struct trs_descriptor){
		.tag = request.tag,
		.len = request.len,
		.code = request.code,
		.flags = request.flags & TRS_DESCRIPTOR_BULK,
	};
}

static void send_response(struct link *link, struct item *item)
{
	u32 key = le32_to_cpu(request.key);

	link_send(link, item, request.flags & TRS_DESCRIPTOR_BULK ? &key : nullptr);
}

static void send_other_length(struct link *link, struct item *item)
{
	item->descriptor.len = cpu_to_le32(2 * le32_to_cpu(request.len));
	send_response(link, item);
}

static void send_other_code(struct link *link, struct item *item)
{
	item->descriptor.code = TRS_WRITE;
	send_response(link, item);
}

/* Sets the bulk flag without transferring any data by RDMA. */
static void send_false_bulk_flag(struct link *link, struct item *item)
{
	item->descriptor.flags = TRS_DESCRIPTOR_BULK;
	send_response(link, item);
}

static void send_second_response(struct link *link, struct item *item)
{
	memcpy(item->data, disk + le64_to_cpu(request.offset), le32_to_cpu(request.len));
	send_response(link, item);
	memset(item->data, 'X', sizeof(item->data));
	send_response(link, item);
}

/* Needs a read of twice BULK_SIZE, so that a second key is valid. */
static void invalidate_other_key(struct link *link, struct item *item)
{
	struct item next;

	require(link_receive(link, &next, get_time_ms() + TIMEOUT_MS),
		"timed out waiting for the second request");
	require(next.descriptor.flags & TRS_DESCRIPTOR_BULK, "the second request has no key");
	request.key = next.descriptor.key;
	send_response(link, item);
}

static void require_access_error(struct link *link, enum ibv_wr_opcode opcode, u32 len)
{
	memset(link->conn.memory->bulk, 'X', BULK_SIZE);
	require(!conn_rdma(&link->conn, opcode, le64_to_cpu(request.addr), le32_to_cpu(request.key),
			   len),
		"an RDMA access to the client's memory succeeded");
}

/* A response need not invalidate the key, but it must be invalid once the I/O has completed. */
static void write_after_completion(struct link *link, struct item *item)
{
	struct item next;

	link_send(link, item, nullptr);
	require(link_receive(link, &next, get_time_ms() + TIMEOUT_MS),
		"timed out waiting for the next request");
	require_access_error(link, IBV_WR_RDMA_WRITE, TRS_SECTOR);
}

static void read_write_only_buffer(struct link *link, struct item *item)
{
	require_access_error(link, IBV_WR_RDMA_READ, TRS_SECTOR);
}

static void write_past_buffer(struct link *link, struct item *item)
{
	request.addr = cpu_to_le64(le64_to_cpu(request.addr) + le32_to_cpu(request.len));
	require_access_error(link, IBV_WR_RDMA_WRITE, TRS_SECTOR);
}

static const struct violation violations[] = {
	{ "other-length", send_other_length },
	{ "other-code", send_other_code },
	{ "false-bulk", send_false_bulk_flag },
	{ "second-response", send_second_response },
	{ "bulk-other-key", invalidate_other_key },
	{ "bulk-after-completion", write_after_completion },
	{ "bulk-wrong-direction", read_write_only_buffer },
	{ "bulk-past-the-buffer", write_past_buffer },
	{}
};

/* The invalid response carries wrong data, which the client must not return. */
static void inject_violation(struct link *link, struct item *item, u64 index)
{
	const struct violation *violation = planned_violations[index];

	planned_violations[index] = nullptr;
	memset(item->data, 'X', sizeof(item->data));
	violation->inject(link, item);
	require(link_wait_for_disconnect(link, get_time_ms() + TIMEOUT_MS),
		"the link is still connected after %s", violation->name);
	printf("disconnected after %s\n", violation->name);
}

static bool triggers_violation(u64 index, u8 code)
{
	const struct violation *violation = planned_violations[index];

	return violation && code == (strncmp(violation->name, "write-", 6) ? TRS_READ : TRS_WRITE);
}

static void serve_link(struct link *link)
{
	u32 fragment_bytes = 0;
	struct item item;

	while (link_receive(link, &item, get_time_ms() + 4 * TIMEOUT_MS)) {
		u64 n = le64_to_cpu(item.descriptor.offset) / MIB;

		if (item.descriptor.code == TRS_WRITE && triggers_violation(n, TRS_WRITE)) {
			inject_violation(link, &item, n);
			return;
		}
		execute_request(link, &item);
		if (request.flags & TRS_DESCRIPTOR_MORE_FRAGMENTS) {
			fragment_bytes += le32_to_cpu(request.len);
			continue;
		}
		item.descriptor.len = cpu_to_le32(fragment_bytes + le32_to_cpu(request.len));
		fragment_bytes = 0;
		if (triggers_violation(n, request.code)) {
			inject_violation(link, &item, n);
			return;
		}
		send_response(link, &item);
	}
}

static void accept_link(struct link *link)
{
	const struct trs_connect_request *connect_request = &link->conn.request;
	const char *error_message =
		trs_check_connect_request(connect_request, sizeof(*connect_request));
	struct trs_connect_reply accept = { connect_request->magic, connect_request->version,
					    .max_io = cpu_to_le32(BULK_SIZE),
					    .features = cpu_to_le16(transport->features),
					    .params = MOCK_LINK_PARAMS };

	require(!error_message, "trs sent an invalid connect request: %s", error_message);
	require(le16_to_cpu(connect_request->nr_conns) == 1, "map with nr_queues=1");
	audit_zero(&connect_request->tos, sizeof(connect_request->tos),
		   "a connect request");
	if (connect_request->params.inline_read_pages < accept.params.inline_read_pages)
		accept.params.inline_read_pages = connect_request->params.inline_read_pages;
	if (connect_request->params.inline_write_pages < accept.params.inline_write_pages)
		accept.params.inline_write_pages = connect_request->params.inline_write_pages;
	link_start(link, true);
	transport->accept(&link->conn, &accept, sizeof(accept));
}

void run_server(char **args)
{
	struct link link;

	transport->listen(args[0], args[1]);
	secret = args[2];
	for (size_t n = 1; args[2 + n]; n++) {
		require(n < ARRAY_SIZE(planned_violations), "too many violations");
		planned_violations[n] = find_violation(violations, args[2 + n]);
	}
	puts("listening");
	for (;;) {
		transport->wait_for_request(&link.conn);
		accept_link(&link);
		serve_link(&link);
		link_close(&link);
	}
}
