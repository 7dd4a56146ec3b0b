// SPDX-License-Identifier: GPL-2.0-or-later
/* The server's side of the handshake on one socket. */
#include "../listen.h"
#include "../sockaddr.h"
#include "accept.h"
#include "conn.h"
#include "socket.h"
#include "tls.h"

#define REQUEST_TIMEOUT	(5 * HZ)
#define MAX_CONNS	(2 * TRS_MAX_QUEUES)
#define SERVER_FEATURES	(TRS_SUPPORTED_FEATURES | TRS_FEATURE_DIGEST | TRS_FEATURE_TLS)

static int send_reply(struct trs_incoming *incoming, int err, u16 features, u8 nr_optional_conns)
{
	struct trs_connect_reply reply = trs_make_connect_reply(err);

	reply.max_io = cpu_to_le32(TRS_MAX_IO);
	reply.nr_optional_conns = nr_optional_conns;
	reply.features = cpu_to_le16(features);
	reply.params = TRS_TCP_LINK_PARAMS;
	return trs_socket_send(incoming->socket, &reply, sizeof(reply));
}

static void log_refusal(const struct trs_incoming *incoming, const char *error_message)
{
	char text[TRS_ORIGIN_TEXT_SIZE];

	pr_warn_ratelimited("refused %s: %s\n", trs_format_origin(&incoming->origin, text),
			    error_message);
}

static int reject_request(struct trs_incoming *incoming, int err, const char *error_message)
{
	log_refusal(incoming, error_message);
	send_reply(incoming, err, 0, 0);
	return err;
}

static u16 get_requested_features(const struct trs_incoming *incoming)
{
	return le16_to_cpu(incoming->request.features) & SERVER_FEATURES;
}

static const char *check_request(const struct trs_incoming *incoming)
{
	const struct trs_connect_request *request = &incoming->request;
	const char *error_message = trs_check_connect_request(request, sizeof(*request));

	if (error_message)
		return error_message;
	if (!trs_has_native_signature(&request->params))
		return "TCP carries only the native protocol";
	if (le16_to_cpu(request->nr_conns) + trs_get_optional_conns(request) > MAX_CONNS)
		return "too many sockets (maximum 64)";
	if (incoming->origin.tls_key[0] && !(get_requested_features(incoming) & TRS_FEATURE_TLS))
		return "the connect request inside TLS lacks the TLS feature";
	return NULL;
}

static int receive_request(struct trs_incoming *incoming)
{
	const char *error_message;
	int err;

	err = trs_socket_receive(incoming->socket, &incoming->request, sizeof(incoming->request),
				 NULL, jiffies + REQUEST_TIMEOUT);
	if (err)
		return err;
	error_message = check_request(incoming);
	return error_message ? reject_request(incoming, -ECONNRESET, error_message) : 0;
}

static int start_tls(struct trs_incoming *incoming)
{
	struct trs_error error;
	int err;

	err = trs_tls_check_server(&error);
	if (err)
		return reject_request(incoming, err, error.text);
	/* Only the reply inside TLS limits the optional connections. */
	err = send_reply(incoming, 0, get_requested_features(incoming),
			 trs_get_optional_conns(&incoming->request));
	if (err)
		return err;
	err = trs_tls_accept(incoming->socket, incoming->origin.tls_key, &error);
	if (err)
		log_refusal(incoming, error.text);
	return err ?: receive_request(incoming);
}

/* The part that waits for the client, for a bounded time. A shutdown of the socket ends it. */
int trs_tcp_receive_request(struct trs_incoming *incoming)
{
	int err = receive_request(incoming);

	if (!err && (get_requested_features(incoming) & TRS_FEATURE_TLS))
		err = start_tls(incoming);
	return err;
}

static int negotiate_features(struct trs_link *link, const struct trs_incoming *incoming)
{
	u16 features = get_requested_features(incoming);

	if (!link->params_negotiated)
		link->features = features;
	link->params_negotiated = true;
	if (features == link->features && !strcmp(link->origin.tls_key, incoming->origin.tls_key))
		return 0;
	return trs_link_fail(link, -EPROTO,
			     "the features or TLS keys differ between connections: remote features %#x, local features %#x",
			     features, link->features);
}

static int add_conn(struct trs_link *link, unsigned int index, void *context)
{
	struct trs_incoming *incoming = context;
	struct socket *socket = incoming->socket;
	char interface[TRS_DEVICE_NAME_SIZE] = "";
	struct trs_tcp_conn *tcp;
	int err;

	err = trs_link_error(link) ?: negotiate_features(link, incoming);
	if (err)
		return err;
	tcp = trs_tcp_conn_create(link, index);
	if (!tcp)
		return -ENOMEM;
	/* The writeback of a client on this host depends on this end too. */
	if (trs_socket_get_interface(socket, interface))
		sk_set_memalloc(socket->sk);
	if (!index)
		strscpy(link->hca_name, interface, sizeof(link->hca_name));
	err = trs_socket_set_tos(socket, incoming->request.tos) ?:
	      send_reply(incoming, 0, link->features, link->nr_optional);
	if (err)
		return trs_link_fail(link, -ECONNRESET, "cannot accept: %pe", ERR_PTR(err));
	trs_tcp_conn_start(tcp, socket);
	return 0;
}

/* After trs_tcp_receive_request(). Passes the socket to its link, or rejects and closes it. */
void trs_tcp_join_link(struct trs_incoming *incoming)
{
	int err = trs_listener_join_link(&incoming->route, &incoming->origin, &incoming->request,
					 add_conn, incoming);

	if (!err)
		return;
	send_reply(incoming, err, 0, 0);
	trs_socket_close(incoming->socket);
}
