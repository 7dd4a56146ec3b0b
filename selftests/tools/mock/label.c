// SPDX-License-Identifier: GPL-2.0-or-later
/* A client that sends LABEL commands late, twice, and without being the writer. */
#include "client.h"
#include "mock.h"

static void connect_with_labels(struct client *client, struct session *session, const char *address)
{
	session_init(session, "");
	client_init(client, session);
	client->request.features |= cpu_to_le16(TRS_FEATURE_LABEL);
	require(!client_send_connect(client, nullptr, address), "the connect was rejected");
	link_start(&client->link, false);
	require(!client_login(client), "LOGIN failed");
}

/* A NULL @text reads the label. */
static void require_status(struct client *client, u32 handle, u64 sequence, const char *text,
			   int expected)
{
	struct item item;
	int err;

	client_prepare(client, &item, TRS_LABEL, handle);
	item.admin_request.label.sequence = cpu_to_le64(sequence);
	item.admin_request.label.action = text ? TRS_LABEL_WRITE : TRS_LABEL_READ;
	strcpy((char *)item.admin_request.label.label, text ?: "");
	err = client_exchange(client, &item);
	require(err == expected, "LABEL with sequence %llu on handle %u returned %d, expected %d",
		sequence, handle, err, expected);
}

void run_label_checks(char **args)
{
	struct session session, other_session;
	struct client client, other;
	u32 old_handle, writer, reader;
	struct item item;

	connect_with_labels(&client, &session, args[0]);
	old_handle = client_require_open(&client, args[1], TRS_ACCESS_RW);
	require_status(&client, old_handle, 5, "new", 0);
	require_status(&client, old_handle, 5, "new", 0);
	require_status(&client, old_handle, 4, "late", -EEXIST);
	writer = client_require_open(&client, args[1], TRS_ACCESS_RW);
	require_status(&client, old_handle, 6, "of an ended handle", -ESTALE);

	connect_with_labels(&other, &other_session, args[0]);
	reader = client_require_open(&other, args[1], TRS_ACCESS_RO);
	require_status(&other, reader, 7, "a reader's", -EPERM);
	require_status(&client, writer, 1, nullptr, 0);
	require(!strcmp((char *)client.response.admin_response.label, "new"),
		"the label is \"%.20s\", expected \"new\"", client.response.admin_response.label);

	session_init(&other_session, "");
	client_connect_and_login(&other, &other_session, args[0]);
	client_prepare(&other, &item, TRS_LABEL, 1);
	/* The error response races with the disconnect. */
	if (client_exchange(&other, &item) != NO_RESPONSE)
		client_require_disconnect(&other, "a LABEL without its feature");
}
