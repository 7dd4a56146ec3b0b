// SPDX-License-Identifier: GPL-2.0-or-later
/* A socket's options, its blocking use during the handshake, and its close. */
#include <linux/file.h>
#include <linux/poll.h>
#include <linux/sizes.h>
#include <net/ipv6.h>
#include <net/tcp.h>

#include "../sockaddr.h"
#include "socket.h"

/* A heartbeat waits behind at most this, beyond what is in flight. */
#define MAX_UNSENT_BYTES	SZ_256K

static int set_option(struct socket *socket, int level, int name, int value)
{
	return socket->ops->setsockopt(socket, level, name, KERNEL_SOCKPTR(&value), sizeof(value));
}

/* Prepares a new socket for the other functions, or releases it and returns an errno. */
int trs_socket_init(struct socket *socket)
{
	/* A TLS handshake passes the file to user space. */
	int err = PTR_ERR_OR_ZERO(sock_alloc_file(socket, 0, NULL));

	if (err)
		return err;
	/* Reclaim may be waiting for this socket. */
	socket->sk->sk_allocation = GFP_NOIO;
	err = set_option(socket, SOL_TCP, TCP_NODELAY, 1) ?:
	      set_option(socket, SOL_TCP, TCP_NOTSENT_LOWAT, MAX_UNSENT_BYTES) ?:
	      set_option(socket, SOL_TCP, TCP_USER_TIMEOUT, TRS_TCP_STALL_SECONDS * MSEC_PER_SEC);
	if (err)
		trs_socket_abort(socket);
	return err;
}

int trs_socket_set_tos(struct socket *socket, int tos)
{
	if (socket->sk->sk_family == AF_INET6)
		return set_option(socket, SOL_IPV6, IPV6_TCLASS, tos);
	return set_option(socket, SOL_IP, IP_TOS, tos);
}

/* An address that the socket no longer has, after a reset, becomes the wildcard. */
void trs_socket_get_route(struct socket *socket, bool is_server, struct trs_route *route)
{
	struct sockaddr_storage local = { }, remote = { };

	kernel_getsockname(socket, (struct sockaddr *)&local);
	kernel_getpeername(socket, (struct sockaddr *)&remote);
	trs_addr_from_sockaddr(&route->src, is_server ? &remote : &local, TRS_NO_SCOPE);
	trs_addr_from_sockaddr(&route->dst, is_server ? &local : &remote,
			       socket->sk->sk_bound_dev_if);
	route->transport = TRS_TRANSPORT_TCP;
}

/* Stores the name of the socket's interface, and returns whether that is the loopback. */
bool trs_socket_get_interface(struct socket *socket, char *name)
{
	struct dst_entry *dst = sk_dst_get(socket->sk);
	struct net_device *device;
	bool is_loopback;

	if (!dst)
		return false;
	rcu_read_lock();
	device = READ_ONCE(dst->dev);
	strscpy(name, device->name, TRS_DEVICE_NAME_SIZE);
	is_loopback = device->flags & IFF_LOOPBACK;
	rcu_read_unlock();
	dst_release(dst);
	return is_loopback;
}

static bool is_wait_over(struct socket *socket, __poll_t events, struct trs_link *link)
{
	return (vfs_poll(socket->file, NULL) & (events | EPOLLERR | EPOLLHUP)) ||
	       (link && trs_link_error(link));
}

/* Waits for @events or an error of the socket, or for @link, which may be NULL, to fail. */
int trs_socket_wait(struct socket *socket, __poll_t events, struct trs_link *link,
		    unsigned long deadline)
{
	DECLARE_WAITQUEUE(link_wait, current);
	long result;

	if (link)
		add_wait_queue(&link->wait, &link_wait);
	/* Sockets wake only interruptible tasks. A worker gets no signals. */
	result = wait_event_interruptible_timeout(*sk_sleep(socket->sk),
						  is_wait_over(socket, events, link),
						  max_t(long, deadline - jiffies, 0));
	if (link)
		remove_wait_queue(&link->wait, &link_wait);
	if (link && trs_link_error(link))
		return trs_link_error(link);
	return result > 0 ? sock_error(socket->sk) : -ETIMEDOUT;
}

/* For a message of the handshake, for which an unused socket always has space. */
int trs_socket_send(struct socket *socket, void *data, size_t len)
{
	struct msghdr message = { .msg_flags = MSG_DONTWAIT | MSG_NOSIGNAL };
	struct kvec vector = { data, len };
	int result = kernel_sendmsg(socket, &message, &vector, 1, len);

	if (result == len)
		return 0;
	return result < 0 && result != -EAGAIN ? result : -ENOMEM;
}

/* Receives exactly @len bytes. The other arguments are those of trs_socket_wait(). */
int trs_socket_receive(struct socket *socket, void *data, size_t len, struct trs_link *link,
		       unsigned long deadline)
{
	struct kvec vector = { data, len };

	while (vector.iov_len) {
		struct msghdr message = { };
		int result = trs_socket_wait(socket, EPOLLIN, link, deadline) ?:
			     kernel_recvmsg(socket, &message, &vector, 1, vector.iov_len,
					    MSG_DONTWAIT);

		if (result == -EAGAIN && time_before(jiffies, deadline))
			continue;
		if (result <= 0)
			return result ?: -ECONNRESET;
		vector.iov_base += result;
		vector.iov_len -= result;
	}
	return 0;
}

/* Synchronous, unlike fput() in a worker. What was sent is still delivered. */
void trs_socket_close(struct socket *socket)
{
	if (sock_flag(socket->sk, SOCK_MEMALLOC))
		sk_clear_memalloc(socket->sk);
	__fput_sync(socket->file);
}

/* Resets the connection. A graceful close would retransmit writes for minutes. */
void trs_socket_abort(struct socket *socket)
{
	sock_no_linger(socket->sk);
	trs_socket_close(socket);
}
