// SPDX-License-Identifier: GPL-2.0-or-later
/*
 * The listening sockets, and the bound on accepted sockets that have not sent their request.
 *
 * Each of those has a worker. At the limit a new one evicts the oldest of the address that has the
 * most, so silent peers cannot exclude a client, whose request arrives within a round trip.
 */
#include <linux/slab.h>
#include <net/ip.h>
#include <net/ipv6.h>
#include <net/tcp.h>

#include "../listen_addresses.h"
#include "../sockaddr.h"
#include "accept.h"
#include "listen.h"
#include "socket.h"

#define BACKLOG		1024
#define MAX_PENDING	128

struct pending_socket {
	struct trs_incoming incoming;
	struct work_struct work;
	struct list_head node;		/* empty once evicted */
	unsigned int address_count;	/* sockets in the list from its address */
};

static const struct trs_listen_address wildcards[] = {
	{ .addr = { .kind = TRS_ADDR_IPV4, .bytes = { [10] = 0xff, [11] = 0xff } } },
	{ .addr = { .kind = TRS_ADDR_IPV6 } },
};

static struct socket *listeners[TRS_MAX_LISTEN_ADDRESSES];
static void (*default_data_ready)(struct sock *sk);
static struct workqueue_struct *handshake_wq;

static DEFINE_SPINLOCK(accept_work_lock);	/* is_listening */
static bool is_listening;

static DEFINE_MUTEX(pending_lock);	/* the list, whose sockets stay open while it is held */
static LIST_HEAD(pending_sockets);	/* the oldest first */
static unsigned int pending_count;
static atomic_t worker_count;		/* also of evicted sockets, and of those that join a link */

static void accept_sockets(struct work_struct *work);
static DECLARE_DELAYED_WORK(accept_work, accept_sockets);

static void schedule_accept(unsigned long delay)
{
	spin_lock_bh(&accept_work_lock);
	if (is_listening)
		mod_delayed_work(handshake_wq, &accept_work, delay);
	spin_unlock_bh(&accept_work_lock);
}

/* Adds @change to the address_count of the sockets from the address of @pending. */
static unsigned int update_address_counts(const struct pending_socket *pending, int change)
{
	const struct trs_addr *addr = &pending->incoming.route.src;
	struct pending_socket *other;
	unsigned int count = 0;

	lockdep_assert_held(&pending_lock);
	list_for_each_entry(other, &pending_sockets, node) {
		if (!memcmp(other->incoming.route.src.bytes, addr->bytes, sizeof(addr->bytes))) {
			other->address_count += change;
			count++;
		}
	}
	pending_count += change;
	return count;
}

/* Returns false if @pending had been evicted. */
static bool remove_pending_socket(struct pending_socket *pending)
{
	if (list_empty(&pending->node))
		return false;
	list_del_init(&pending->node);
	update_address_counts(pending, -1);
	return true;
}

static void evict_socket(struct pending_socket *pending)
{
	remove_pending_socket(pending);
	kernel_sock_shutdown(pending->incoming.socket, SHUT_RDWR);
}

static struct pending_socket *select_socket_to_evict(void)
{
	struct pending_socket *pending, *selected = NULL;

	list_for_each_entry(pending, &pending_sockets, node) {
		if (!selected || pending->address_count > selected->address_count)
			selected = pending;
	}
	return selected;
}

static void run_handshake(struct work_struct *work)
{
	struct pending_socket *pending = container_of(work, struct pending_socket, work);
	int err = trs_tcp_receive_request(&pending->incoming);
	bool was_listed;

	mutex_lock(&pending_lock);
	was_listed = remove_pending_socket(pending);
	mutex_unlock(&pending_lock);
	if (!err && was_listed)
		trs_tcp_join_link(&pending->incoming);
	else if (err == -ETIMEDOUT || !was_listed)
		trs_socket_abort(pending->incoming.socket);
	else
		trs_socket_close(pending->incoming.socket);
	kfree(pending);
	if (atomic_dec_return(&worker_count) == 2 * MAX_PENDING - 1)
		schedule_accept(0);
}

static void add_pending_socket(struct socket *socket)
{
	struct pending_socket *pending = kzalloc(sizeof(*pending), GFP_NOIO);
	struct trs_incoming *incoming;

	if (!pending) {
		trs_socket_abort(socket);
		return;
	}
	incoming = &pending->incoming;
	incoming->socket = socket;
	trs_socket_get_route(socket, true, &incoming->route);
	incoming->origin.addr = incoming->route.src;
	incoming->origin.is_verified = true;
	incoming->origin.transport = TRS_TRANSPORT_TCP;
	INIT_WORK(&pending->work, run_handshake);

	mutex_lock(&pending_lock);
	if (pending_count == MAX_PENDING)
		evict_socket(select_socket_to_evict());
	pending->address_count = update_address_counts(pending, 1) + 1;
	list_add_tail(&pending->node, &pending_sockets);
	mutex_unlock(&pending_lock);
	atomic_inc(&worker_count);
	queue_work(handshake_wq, &pending->work);
}

/* Returns whether @listener may have another socket. */
static bool accept_socket(struct socket *listener)
{
	struct socket *socket;
	int err;

	if (!listener || atomic_read(&worker_count) >= 2 * MAX_PENDING)
		return false;
	err = kernel_accept(listener, &socket, O_NONBLOCK);
	if (err && err != -EAGAIN)
		schedule_accept(HZ / 10);
	if (err)
		return false;
	/* It has inherited the listener's. */
	WRITE_ONCE(socket->sk->sk_data_ready, default_data_ready);
	if (!trs_socket_init(socket))
		add_pending_socket(socket);
	return true;
}

static void accept_sockets(struct work_struct *work)
{
	bool has_more = false;
	unsigned int i;

	for (i = 0; i < ARRAY_SIZE(listeners); i++)
		has_more |= accept_socket(listeners[i]);
	if (has_more)
		schedule_accept(0);
}

/* Also runs for a new socket until accept_socket() has restored its callback. */
static void handle_data_ready(struct sock *sk)
{
	if (sk->sk_state == TCP_LISTEN)
		schedule_accept(0);
}

static int listen_on_address(const struct trs_addr *addr, u16 port, struct socket **result)
{
	struct sockaddr_storage local;
	struct socket *socket;
	int err;

	err = trs_addr_to_sockaddr(addr, port, &local) ?:
	      sock_create_kern(&init_net, local.ss_family, SOCK_STREAM, IPPROTO_TCP, &socket);
	if (err)
		return err == -EAFNOSUPPORT && local.ss_family == AF_INET6 ? 0 : err;
	*result = socket;
	sock_set_reuseaddr(socket->sk);
	/* The address may be assigned later. */
	ip_sock_set_freebind(socket->sk);
	if (local.ss_family == AF_INET6)
		ip6_sock_set_v6only(socket->sk);
	default_data_ready = socket->sk->sk_data_ready;
	socket->sk->sk_data_ready = handle_data_ready;
	return kernel_bind(socket, (void *)&local, sizeof(local)) ?: kernel_listen(socket, BACKLOG);
}

static void set_listening(bool value)
{
	spin_lock_bh(&accept_work_lock);
	is_listening = value;
	spin_unlock_bh(&accept_work_lock);
}

int trs_tcp_start_listener(u16 port, const struct trs_listen_addresses *addresses)
{
	const struct trs_listen_address *entries =
		addresses->count ? addresses->entries : wildcards;
	unsigned int i, count = addresses->count ?: ARRAY_SIZE(wildcards);
	int err = 0;

	/* One more than the workers, for accept_work. */
	handshake_wq = alloc_workqueue("trs_tcp_accept", WQ_UNBOUND | WQ_MEM_RECLAIM,
				       2 * MAX_PENDING + 1);
	if (!handshake_wq)
		return -ENOMEM;
	for (i = 0; !err && i < count; i++) {
		if (trs_listen_address_has_transport(&entries[i], TRS_TRANSPORT_TCP))
			err = listen_on_address(&entries[i].addr, port, &listeners[i]);
	}
	if (err) {
		trs_tcp_stop_listener();
		return err;
	}
	set_listening(true);
	schedule_accept(0);
	return 0;
}

void trs_tcp_stop_listener(void)
{
	struct pending_socket *pending, *next;
	unsigned int i;

	if (!handshake_wq)
		return;
	set_listening(false);
	cancel_delayed_work_sync(&accept_work);
	for (i = 0; i < ARRAY_SIZE(listeners); i++) {
		if (listeners[i])
			sock_release(listeners[i]);
		listeners[i] = NULL;
	}
	mutex_lock(&pending_lock);
	list_for_each_entry_safe(pending, next, &pending_sockets, node)
		evict_socket(pending);
	mutex_unlock(&pending_lock);
	destroy_workqueue(handshake_wq);
	handshake_wq = NULL;
	/* A soft IRQ may still be in handle_data_ready(). */
	synchronize_net();
}
