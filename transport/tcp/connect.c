// SPDX-License-Identifier: GPL-2.0-or-later
/* The client's side of connecting a link, one socket at a time. */
#include <net/tcp.h>

#include "../connect.h"
#include "../link_size.h"
#include "../sockaddr.h"
#include "conn.h"
#include "connect.h"
#include "socket.h"
#include "tls.h"

static u16 get_required_features(const struct trs_link *link)
{
	if (link->settings.tls_key)
		return TRS_FEATURE_TLS;
	return link->settings.digest ? TRS_FEATURE_DIGEST : 0;
}

/* Keeps the first error if @link has failed already. */
static int fail_connect(struct trs_link *link, int err)
{
	switch (err) {
	case -ETIMEDOUT:
		return trs_link_fail(link, err,
				     "the connect timed out with no response from the server");
	case -ECONNREFUSED:
		return trs_link_fail(link, err,
				     "connection refused: the server has no export with tcp=1 on tcp_port %u",
				     link->port);
	case -EADDRNOTAVAIL:
		return trs_link_fail(link, err, "no network interface has the source address");
	default:
		return trs_link_fail(link, err, "cannot connect: %pe", ERR_PTR(err));
	}
}

static int connect_stream(struct trs_link *link, struct socket *socket,
			  struct sockaddr_storage *src, struct sockaddr_storage *dst,
			  unsigned long deadline)
{
	int err;

	/* Writeback and swap depend on this socket, so it may use the emergency reserves. */
	sk_set_memalloc(socket->sk);
	err = trs_socket_set_tos(socket, max(link->settings.tos, 0)) ?:
	      kernel_bind(socket, (void *)src, sizeof(*src)) ?:
	      kernel_connect(socket, (void *)dst, sizeof(*dst), O_NONBLOCK);
	if (err == -EINPROGRESS)
		err = trs_socket_wait(socket, EPOLLOUT, link, deadline);
	return err ? fail_connect(link, err) : 0;
}

static int handle_reject(struct trs_link *link, int err)
{
	switch (err) {
	case -EOPNOTSUPP:
		return trs_link_fail(link, err, "the server's kernel lacks TLS handshakes");
	case -ESRCH:
		return trs_link_fail(link, err, "tlshd is not running on the server");
	case -ENOKEY:
		return trs_link_fail(link, -EKEYREJECTED,
				     "the server has no export with a key for TLS");
	default:
		return trs_link_handle_reject(link, err, " over TCP (tcp=1)");
	}
}

static int negotiate_features(struct trs_link *link, const struct trs_connect_reply *reply)
{
	u16 required_features = get_required_features(link);
	const char *error_message;

	error_message = trs_negotiate_features(&link->features, le16_to_cpu(reply->features), false,
					       !link->params_negotiated);
	if (error_message || (required_features & ~link->features))
		return trs_link_fail(link, -EPROTO,
				     "%s: remote features %#x, required features %#x",
				     error_message ?: "the accept lacks a feature",
				     le16_to_cpu(reply->features), required_features);
	link->params_negotiated = true;
	return 0;
}

static int run_handshake(struct trs_link *link, unsigned int index, struct socket *socket,
			 unsigned long deadline)
{
	struct trs_connect_request request = trs_make_connect_request(link, index);
	struct trs_connect_reply reply;
	const char *error_message;
	int err;

	request.tos = max(link->settings.tos, 0);
	request.features = cpu_to_le16(link->features);
	request.params = TRS_TCP_LINK_PARAMS;
	err = trs_socket_send(socket, &request, sizeof(request)) ?:
	      trs_socket_receive(socket, &reply, sizeof(reply), link, deadline);
	if (err)
		return fail_connect(link, err);
	error_message = trs_check_connect_reply(&reply, sizeof(reply));
	if (error_message)
		return trs_link_fail(link, -EPROTO, "not a trs server: %s", error_message);
	if (reply.error)
		return handle_reject(link, (s16)le16_to_cpu(reply.error));
	if (!index)
		trs_link_limit_optional_conns(link, reply.nr_optional_conns);
	return trs_link_handle_native_accept(link, &reply) ?: negotiate_features(link, &reply);
}

/* The first handshake only announced TLS. Repeating it inside TLS authenticates its fields. */
static int start_tls(struct trs_link *link, unsigned int index, struct socket *socket)
{
	return trs_tls_connect(socket, link->settings.tls_key, link) ?:
	       run_handshake(link, index, socket, jiffies + TRS_NEXT_CONN_TIMEOUT);
}

static int connect_conn(struct trs_link *link, unsigned int index, struct sockaddr_storage *src,
			struct sockaddr_storage *dst, unsigned long deadline)
{
	struct trs_tcp_conn *tcp;
	struct socket *socket;
	int err;

	err = sock_create_kern(&init_net, dst->ss_family, SOCK_STREAM, IPPROTO_TCP, &socket) ?:
	      trs_socket_init(socket);
	if (err)
		return trs_link_fail(link, err, "cannot create a socket: %pe", ERR_PTR(err));
	err = connect_stream(link, socket, src, dst, deadline) ?:
	      run_handshake(link, index, socket, deadline);
	if (!err && link->settings.tls_key)
		err = start_tls(link, index, socket);
	tcp = err ? NULL : trs_tcp_conn_create(link, index);
	if (!tcp) {
		trs_socket_abort(socket);
		return err ?: -ENOMEM;
	}
	if (!index) {
		trs_socket_get_route(socket, false, &link->route);
		trs_socket_get_interface(socket, link->hca_name);
	}
	trs_tcp_conn_start(tcp, socket);
	return 0;
}

int trs_tcp_connect_link(struct trs_link *link, const struct trs_route *route, u16 port,
			 unsigned long timeout)
{
	struct sockaddr_storage src, dst;
	unsigned int i;
	int err;

	err = trs_addr_to_sockaddr(&route->src, 0, &src) ?:
	      trs_addr_to_sockaddr(&route->dst, port, &dst);
	if (err)
		return trs_link_fail(link, err, "the address scope matches no network interface");
	link->features = TRS_SUPPORTED_FEATURES | get_required_features(link);
	link->max_io = TRS_MAX_IO;
	for (i = 0; !err && i < link->nr_conns; i++)
		err = connect_conn(link, i, &src, &dst,
				   jiffies + (i ? TRS_NEXT_CONN_TIMEOUT : timeout));
	return err;
}
