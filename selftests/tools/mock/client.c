// SPDX-License-Identifier: GPL-2.0-or-later
#include <sys/random.h>
#include <unistd.h>

#include "client.h"

static void fill_random(void *bytes, size_t len)
{
	require(getrandom(bytes, len, GRND_INSECURE) == (ssize_t)len, "getrandom: %m");
}

void session_init(struct session *session, const char *key)
{
	*session = (struct session){ .login_request = { .sessname = "mock", .hostname = "mock" } };
	snprintf(session->login_request.key, sizeof(session->login_request.key), "%s", key);
	fill_random(&session->uuid, sizeof(uuid_t));
	fill_random(&session->login_request.host_id, sizeof(uuid_t));
	fill_random(&session->login_request.boot_id, sizeof(uuid_t));
	fill_random(session->login_request.nonce, TRS_NONCE_SIZE);
}

void client_init(struct client *client, struct session *session)
{
	client->session = session;
	client->request = (struct trs_connect_request){
		.magic = cpu_to_le16(TRS_MAGIC),
		.version = cpu_to_le16(TRS_RTRS_VERSION),
		.nr_conns = cpu_to_le16(1),
		.session = session->uuid,
		.flags = TRS_MAY_CREATE,
		.features = cpu_to_le16(transport->features),
		.params = MOCK_LINK_PARAMS,
	};
	fill_random(&client->request.path, sizeof(uuid_t));
}

int client_send_connect(struct client *client, const char *src, const char *dst)
{
	struct conn *conn = &client->link.conn;
	bool accepted = transport->connect(conn, src, dst, &client->request,
					   sizeof(client->request));
	const char *error_message = trs_check_connect_reply(&conn->reply, sizeof(conn->reply));

	require(!error_message, "the server's %s: %s", accepted ? "accept" : "reject",
		error_message);
	require(accepted == !conn->reply.error,
		"the connect reply's errno contradicts the CM event");
	audit_zero(conn->reply.reserved, sizeof(conn->reply.reserved), "a connect reply");
	if (!accepted)
		transport->close(conn);
	return (short)le16_to_cpu(conn->reply.error);
}

void client_connect(struct client *client, struct session *session, const char *dst)
{
	int err;

	client_init(client, session);
	err = client_send_connect(client, nullptr, dst);
	require(!err, "rejected: %s", strerror(-err));
	link_start(&client->link, false);
}

void client_connect_and_login(struct client *client, struct session *session, const char *dst)
{
	client_connect(client, session, dst);
	require(!client_login(client), "LOGIN failed: %s",
		client->response.admin_response.error_message);
}

void client_prepare(struct client *client, struct item *item, u8 code, u32 handle)
{
	memset(item, 0, sizeof(*item));
	item->descriptor.tag = cpu_to_le64(++client->link.last_tag);
	item->descriptor.code = code;
	item->descriptor.handle = cpu_to_le32(handle);
}

void client_prepare_login(struct client *client, struct item *item)
{
	client_prepare(client, item, TRS_LOGIN, 0);
	item->admin_request.login = client->session->login_request;
}

void client_prepare_open(struct client *client, struct item *item, const char *name, u8 access)
{
	client_prepare(client, item, TRS_OPEN, ++client->session->last_handle);
	snprintf(item->admin_request.open.name, TRS_NAME_SIZE, "%s", name);
	item->admin_request.open.mapping_id = item->descriptor.handle;
	item->admin_request.open.access = access;
}

void client_prepare_io(struct client *client, struct item *item, const struct trs_cmd *cmd, u8 fill)
{
	struct conn *conn = &client->link.conn;

	client_prepare(client, item, cmd->code, cmd->handle);
	item->descriptor.offset = cpu_to_le64(cmd->offset);
	item->descriptor.len = cpu_to_le32(cmd->len);
	memset(item->data, fill, sizeof(item->data));
	if (!trs_has_data(cmd->code) || cmd->len <= INLINE_MAX)
		return;
	memset(conn->memory->bulk, fill, BULK_SIZE);
	item->descriptor.flags = TRS_DESCRIPTOR_BULK;
	if (transport->expose_bulk)
		transport->expose_bulk(&client->link, &item->descriptor);
}

int client_exchange(struct client *client, const struct item *item)
{
	const struct trs_descriptor *sent = &item->descriptor;
	const struct trs_descriptor *received = &client->response.descriptor;

	link_send(&client->link, item, nullptr);
	do {
		if (!link_receive(&client->link, &client->response, get_time_ms() + TIMEOUT_MS))
			return NO_RESPONSE;
	} while (received->code == TRS_ASYNC_EVENT);
	require(received->tag == sent->tag && received->code == sent->code &&
		received->len == sent->len,
		"the response's tag, code or length differs from the request's");
	return trs_status_to_errno(le16_to_cpu(received->status));
}

int client_login(struct client *client)
{
	struct item item;

	client_prepare_login(client, &item);
	return client_exchange(client, &item);
}

int client_open(struct client *client, const char *name, u8 access)
{
	struct item item;

	client_prepare_open(client, &item, name, access);
	return client_exchange(client, &item);
}

u32 client_require_open(struct client *client, const char *name, u8 access)
{
	require(!client_open(client, name, access), "OPEN failed: %s",
		client->response.admin_response.error_message);
	return client->session->last_handle;
}

int client_io(struct client *client, u8 code, u32 handle, u64 offset, u32 len, u8 fill)
{
	struct trs_cmd cmd = { .offset = offset, .len = len, .handle = handle, .code = code };
	struct item item;

	client_prepare_io(client, &item, &cmd, fill);
	return client_exchange(client, &item);
}

void client_write(struct client *client, u32 handle, u64 offset, u32 len, u8 fill)
{
	int err = client_io(client, TRS_WRITE, handle, offset, len, fill);

	require(!err, "a write of %u bytes at offset %llu returned %d", len, offset, err);
}

void client_check(struct client *client, u32 handle, u64 offset, u32 len, u8 fill)
{
	const u8 *data = len > INLINE_MAX ? client->link.conn.memory->bulk : client->response.data;
	int err = client_io(client, TRS_READ, handle, offset, len, ~fill);

	require(!err, "a read of %u bytes at offset %llu returned %d", len, offset, err);
	for (u32 i = 0; i < len; i++)
		require(data[i] == fill, "byte %llu is %#x, expected %#x", offset + i, data[i],
			fill);
}

void client_require_disconnect(struct client *client, const char *after)
{
	require(link_wait_for_disconnect(&client->link, get_time_ms() + TIMEOUT_MS),
		"the link is still connected after %s", after);
	link_close(&client->link);
}
