// SPDX-License-Identifier: GPL-2.0-or-later
/* A client that violates the protocol on one path of a session, and continues to use another. */
#include "client.h"
#include "mock.h"

#define EARLY	"early-"	/* prefix of the violations that precede LOGIN */

static void send_unmodified(struct link *link, struct item *item)
{
	link_send(link, item, nullptr);
}

static void make_admin_cmd(struct item *item, u8 code)
{
	item->descriptor =
		(struct trs_descriptor){ item->descriptor.tag, .handle = item->descriptor.handle };
	item->descriptor.code = code;
	memset(item->data, 0, sizeof(item->data));
	strcpy(item->admin_request.login.sessname, "mock");
}

static void send_early_open(struct link *link, struct item *item)
{
	make_admin_cmd(item, TRS_OPEN);
	link_send(link, item, nullptr);
}

static void send_early_fence(struct link *link, struct item *item)
{
	make_admin_cmd(item, TRS_FENCE);
	link_send(link, item, nullptr);
}

static void send_unterminated_name(struct link *link, struct item *item)
{
	make_admin_cmd(item, TRS_LOGIN);
	memset(&item->admin_request, 'a', sizeof(item->admin_request));
	link_send(link, item, nullptr);
}

/* In one message, so that the first cannot have completed. */
static void send_two_admin_cmds(struct link *link, struct item *item)
{
	union trs_admin_request *admin_requests = (void *)link->conn.memory->send;
	struct trs_descriptor *descriptors = (void *)(admin_requests + 2);
	struct trs_message msg = { .nr_descriptors = 2, .credits = NR_RECEIVES };

	make_admin_cmd(item, TRS_LOGIN);
	for (int i = 0; i < 2; i++) {
		admin_requests[i] = item->admin_request;
		descriptors[i] = item->descriptor;
		descriptors[i].tag = cpu_to_le64(i + 1);
	}
	link->header = (void *)(descriptors + 2);
	link->credits_to_grant = 0;
	trs_finalize_message(descriptors, &msg, 2 * sizeof(*admin_requests));
	link_post(link, nullptr);
}

static void send_second_login(struct link *link, struct item *item)
{
	make_admin_cmd(item, TRS_LOGIN);
	link_send(link, item, nullptr);
}

static void send_unaligned_offset(struct link *link, struct item *item)
{
	item->descriptor.offset = cpu_to_le64(8);
	link_send(link, item, nullptr);
}

static void send_oversized_write(struct link *link, struct item *item)
{
	item->descriptor.flags = TRS_DESCRIPTOR_BULK;
	item->descriptor.len = cpu_to_le32(TRS_MAX_IO + TRS_SECTOR);
	link_send(link, item, nullptr);
}

static void send_oversized_inline_read(struct link *link, struct item *item)
{
	item->descriptor.code = TRS_READ;
	item->descriptor.len = cpu_to_le32(TRS_MAX_IO);
	link_send(link, item, nullptr);
}

/* The server's RDMA read fails, and the stale contents of its buffer must not reach the disk. */
static void send_unknown_key(struct link *link, struct item *item)
{
	item->descriptor.flags = TRS_DESCRIPTOR_BULK;
	item->descriptor.len = cpu_to_le32(BULK_SIZE);
	item->descriptor.addr = cpu_to_le64((uintptr_t)link->conn.memory->bulk);
	item->descriptor.key = cpu_to_le32(conn_bind_bulk_window(&link->conn) ^ 1);
	link_send(link, item, nullptr);
}

static void send_fragment(struct link *link, struct item *item, u32 gap)
{
	item->descriptor.flags = TRS_DESCRIPTOR_MORE_FRAGMENTS;
	link_send(link, item, nullptr);
	item->descriptor.tag = cpu_to_le64(++link->last_tag);
	item->descriptor.offset = cpu_to_le64(le64_to_cpu(item->descriptor.offset) +
					      le32_to_cpu(item->descriptor.len) + gap);
	item->descriptor.flags = 0;
}

static void send_first_fragment(struct link *link, struct item *item)
{
	send_fragment(link, item, 0);
}

static void send_fragments_with_gap(struct link *link, struct item *item)
{
	send_fragment(link, item, TRS_SECTOR);
	link_send(link, item, nullptr);
}

static void send_too_many_fragments(struct link *link, struct item *item)
{
	for (int i = 0; i < TRS_MAX_FRAGMENTS; i++)
		send_fragment(link, item, 0);
	link_send(link, item, nullptr);
}

static const struct violation violations[] = {
	{ EARLY "write", send_unmodified },
	{ EARLY "open", send_early_open },
	{ EARLY "fence", send_early_fence },
	{ EARLY "unterminated-name", send_unterminated_name },
	{ EARLY "two-admin-cmds", send_two_admin_cmds },
	{ EARLY "fragment", send_first_fragment },
	{ "fragments-with-gap", send_fragments_with_gap },
	{ "too-many-fragments", send_too_many_fragments },
	{ "second-login", send_second_login },
	{ "unaligned-offset", send_unaligned_offset },
	{ "oversized-write", send_oversized_write },
	{ "oversized-inline-read", send_oversized_inline_read },
	{ "unknown-key", send_unknown_key },
	{}
};

static void inject_violation(struct client *healthy, const char *address, u32 handle,
			     const char *name)
{
	struct session *session = healthy->session;
	struct trs_cmd write = { .len = 4096, .handle = handle, .code = TRS_WRITE };
	struct client client;
	struct item item;

	if (strncmp(name, EARLY, strlen(EARLY))) {
		client_connect_and_login(&client, session, address);
		client_check(&client, handle, 0, 4096, 'A');
	} else {
		client_connect(&client, session, address);
	}
	client.link.healthy_link = &healthy->link;
	client_prepare_io(&client, &item, &write, 'X');
	find_violation(violations, name)->inject(&client.link, &item);
	client_require_disconnect(&client, name);
}

void run_client_violations(char **args)
{
	struct session session;
	struct client healthy;
	u32 handle;

	session_init(&session, "");
	client_connect_and_login(&healthy, &session, args[1]);
	handle = client_require_open(&healthy, args[0], TRS_ACCESS_RW);
	client_write(&healthy, handle, 0, BULK_SIZE, 'A');
	for (char **name = args + 3; *name; name++) {
		inject_violation(&healthy, args[2], handle, *name);
		client_check(&healthy, handle, 0, 8192, 'A');
	}
	client_check(&healthy, handle, 0, BULK_SIZE, 'A');
	require(link_ping(&healthy.link), "no response to a heartbeat");
}

void run_handshake_checks(char **args)
{
	static const struct {
		const char *name;
		size_t offset;
		u8 byte;
	} invalid_fields[] = {
		{ "a wrong magic number", offsetof(struct trs_connect_request, magic), 0 },
		{ "a later version", offsetof(struct trs_connect_request, version) + 1, 3 },
		{ "no queue pairs", offsetof(struct trs_connect_request, nr_conns), 0 },
		{ "65 queue pairs", offsetof(struct trs_connect_request, nr_conns), 65 },
		{ "queue pair 1 of 1", offsetof(struct trs_connect_request, conn), 1 },
		{ "a message size of 0",
		  offsetof(struct trs_connect_request, params.message_pages), 0 },
	};
	struct session session;
	struct client client;

	session_init(&session, "");
	for (size_t i = 0; i < ARRAY_SIZE(invalid_fields); i++) {
		client_init(&client, &session);
		((u8 *)&client.request)[invalid_fields[i].offset] = invalid_fields[i].byte;
		require(client_send_connect(&client, nullptr, args[0]), "accepted with %s",
			invalid_fields[i].name);
	}
	client_connect_and_login(&client, &session, args[0]);
}
