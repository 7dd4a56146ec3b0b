// SPDX-License-Identifier: GPL-2.0-or-later
/* Links that have not completed login: their authentication, and the limits on them. */
#include <unistd.h>

#include "client.h"
#include "mock.h"

constexpr int MAX_PENDING = 256;
constexpr int MAX_PENDING_PER_ADDRESS = 128;
constexpr int LOGIN_TIMEOUT_MS = 10000;
constexpr int LOGIN_POLL_MS = 1500;	/* the server checks once a second */

/* A link's first queue pair reserves all its others. Connecting 256 could exceed the timeout. */
constexpr int QUEUE_PAIRS_PER_LINK = 4;

struct pending_link {
	struct client client;
	struct trs_login_response login_response;
};

static void start_login(struct pending_link *pending_link, struct session *session,
			const char *address)
{
	client_connect_and_login(&pending_link->client, session, address);
	pending_link->login_response = pending_link->client.response.admin_response.login;
	audit_zero(pending_link->login_response.mac, TRS_MAC_SIZE, "the server's MAC before AUTH");
}

static void compute_mac(struct pending_link *pending_link, const char *secret, bool by_server,
			u8 *mac)
{
	struct client *client = &pending_link->client;
	struct link_addresses addresses = transport->get_addresses(&client->link.conn);
	struct auth_input auth_input = {
		.secret = secret,
		.by_server = by_server,
		.client_address = (struct sockaddr *)&addresses.local,
		.server_address = (struct sockaddr *)&addresses.peer,
		.request = &client->request,
		.login_request = &client->session->login_request,
		.login_response = &pending_link->login_response,
	};

	compute_auth_response(&auth_input, mac);
}

static int send_auth_response(struct client *client, const u8 *mac)
{
	struct item item;

	client_prepare(client, &item, TRS_AUTH, 0);
	memcpy(item.admin_request.mac, mac, TRS_MAC_SIZE);
	return client_exchange(client, &item);
}

/* The server may still send an error response before it disconnects. */
static void require_no_access(struct client *client, const char *export, const char *after)
{
	memset(&client->response, 0, sizeof(client->response));
	require(client_open(client, export, TRS_ACCESS_RO), "OPEN succeeded after %s", after);
	audit_zero(&client->response.admin_response.disk, sizeof(struct trs_disk_info),
		   "a failed OPEN's response");
	client_require_disconnect(client, after);
}

static void require_auth_rejected(struct client *client, const char *export, const u8 *mac,
				  const char *what)
{
	int err = send_auth_response(client, mac);

	require(err == -EKEYREJECTED, "AUTH with %s returned %d, expected -EKEYREJECTED", what,
		err);
	audit_zero(client->response.admin_response.login.mac, TRS_MAC_SIZE,
		   "the server's MAC after a failed AUTH");
	require_no_access(client, export, what);
}

/* The invalid responses come from a session that is already authenticated on another path. */
void run_auth_checks(char **args)
{
	const char *address = args[0], *export = args[1], *secret = args[3];
	u8 accepted[TRS_MAC_SIZE], mac[TRS_MAC_SIZE];
	struct pending_link good, bad;
	struct session session;
	u32 handle;

	session_init(&session, args[2]);
	start_login(&good, &session, address);
	compute_mac(&good, secret, false, accepted);
	require(!send_auth_response(&good.client, accepted), "AUTH with a valid MAC failed");
	compute_mac(&good, secret, true, mac);
	require(!memcmp(mac, good.client.response.admin_response.login.mac, sizeof(mac)),
		"the server's MAC is invalid");
	handle = client_require_open(&good.client, export, TRS_ACCESS_RO);

	start_login(&bad, &session, address);
	require(memcmp(bad.login_response.nonce, good.login_response.nonce, TRS_NONCE_SIZE),
		"the server reused its nonce");
	require_auth_rejected(&bad.client, export, accepted, "a replayed MAC");
	start_login(&bad, &session, address);
	compute_mac(&bad, "not the right secret", false, mac);
	require_auth_rejected(&bad.client, export, mac, "another secret's MAC");
	start_login(&bad, &session, address);
	compute_mac(&bad, secret, true, mac);
	require_auth_rejected(&bad.client, export, mac, "the server's own MAC");
	start_login(&bad, &session, address);
	compute_mac(&bad, secret, false, mac);
	mac[TRS_MAC_SIZE - 1] ^= 1;
	require_auth_rejected(&bad.client, export, mac, "a MAC with one flipped bit");
	start_login(&bad, &session, address);
	require_no_access(&bad.client, export, "a skipped AUTH");

	session.login_request.key[0] = '\0';
	client_connect(&bad.client, &session, address);
	require(client_login(&bad.client) < 0, "a path with no key joined a session with one");
	require_no_access(&bad.client, export, "a LOGIN without a key");
	client_check(&good.client, handle, 0, 4096, 0);
}

/* Connects from @source until it is rejected, and returns the number of admitted queue pairs. */
static int connect_until_rejected(const char *source, const char *address)
{
	struct session session;
	struct client client;
	int count = 0, err;

	do {
		session_init(&session, "");
		client_init(&client, &session);
		client.request.nr_conns = cpu_to_le16(QUEUE_PAIRS_PER_LINK);
		err = client_send_connect(&client, source, address);
		count += err ? 0 : QUEUE_PAIRS_PER_LINK;
	} while (!err && count <= MAX_PENDING);
	require(err == -EUSERS, "after %d queue pairs from %s the result is %d, expected -EUSERS",
		count, source, err);
	return count;
}

/* Keeps its links until it is killed. */
void run_exhaust_pending(char **args)
{
	int expected[] = { MAX_PENDING_PER_ADDRESS, MAX_PENDING - MAX_PENDING_PER_ADDRESS, 0 };
	long start = get_time_ms();

	for (int i = 0; i < 3; i++) {
		int count = connect_until_rejected(args[1 + i], args[0]);

		require(count == expected[i],
			"%d queue pairs admitted from %s, expected %d, after %ld ms", count,
			args[1 + i], expected[i], get_time_ms() - start);
	}
	printf("pending limit reached after %ld ms\n", get_time_ms() - start);
	pause();
}

/* Heartbeats must not extend the login timeout. */
void run_skip_login(char **args)
{
	struct session session;
	struct client client;
	long start = get_time_ms(), elapsed_ms;

	session_init(&session, "");
	client_connect(&client, &session, args[0]);
	do {
		link_ping(&client.link);
		elapsed_ms = get_time_ms() - start;
		require(elapsed_ms < LOGIN_TIMEOUT_MS + LOGIN_POLL_MS,
			"still connected after %ld ms", elapsed_ms);
	} while (!link_wait_for_disconnect(&client.link, get_time_ms() + 250));
	elapsed_ms = get_time_ms() - start;
	require(elapsed_ms > LOGIN_TIMEOUT_MS - 1000, "disconnected after only %ld ms", elapsed_ms);
}

void run_connect_denied(char **args)
{
	struct session session;
	struct client client;

	session_init(&session, "");
	for (int n = 0; n < 50; n++) {
		client_init(&client, &session);
		require(client_send_connect(&client, nullptr, args[0]) == -EACCES,
			"the connect did not fail with EACCES");
	}
}
