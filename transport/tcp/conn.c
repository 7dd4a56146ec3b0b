// SPDX-License-Identifier: GPL-2.0-or-later
/* The lifecycle of a connection, its socket's callbacks and its work item. */
#include <linux/sched/mm.h>
#include <linux/tcp.h>
#include <net/tcp_states.h>

#include "../../compat/socket.h"
#include "client.h"
#include "conn.h"
#include "encode.h"
#include "receive.h"
#include "send.h"
#include "server.h"
#include "socket.h"

/* TLS input that one run of the work item decrypts, so that it also gets to send. */
#define RECEIVE_BUDGET	SZ_128K

/* The end of one batch can start the next on another path, which must not nest. */
static DEFINE_PER_CPU(bool, is_submitter_sending);

static void schedule_io(struct trs_tcp_conn *tcp)
{
	unsigned long flags;

	spin_lock_irqsave(&tcp->lock, flags);
	trs_tcp_schedule_work(tcp);
	spin_unlock_irqrestore(&tcp->lock, flags);
}

/* Returns whether work remains. TLS takes the socket's lock by itself when it sends. */
static bool run_tls_io(struct trs_tcp_conn *tcp)
{
	struct sock *sk = tcp->socket->sk;
	bool has_more_input = false;

	if (xchg(&tcp->has_tls_input, 0)) {
		lock_sock(sk);
		has_more_input = trs_tcp_receive(tcp, RECEIVE_BUDGET);
		if (has_more_input)
			WRITE_ONCE(tcp->has_tls_input, 1);
		release_sock(sk);
	}
	return trs_tcp_send(tcp) || has_more_input;
}

static bool run_plain_io(struct trs_tcp_conn *tcp)
{
	bool has_more_output;

	lock_sock(tcp->socket->sk);
	has_more_output = trs_tcp_send(tcp);
	release_sock(tcp->socket->sk);
	return has_more_output;
}

static void run_io(struct work_struct *work)
{
	struct trs_tcp_conn *tcp = container_of(work, struct trs_tcp_conn, work);
	unsigned int noio = memalloc_noio_save();

	if (trs_tcp_has_tls(tcp) ? run_tls_io(tcp) : run_plain_io(tcp))
		schedule_io(tcp);
	memalloc_noio_restore(noio);
}

/* For a locked socket. Returns whether the work item must continue. */
static bool send_from_submitter(struct trs_tcp_conn *tcp)
{
	bool has_more_output;

	/* Without CONFIG_SMP, the trylock also succeeds inside the sender or the receiver. */
	if (sock_owned_by_user(tcp->socket->sk) || tcp->sender.nr_pdus || tcp->receiver.nr_ops)
		return true;
	this_cpu_write(is_submitter_sending, true);
	has_more_output = trs_tcp_send(tcp);
	this_cpu_write(is_submitter_sending, false);
	return has_more_output;
}

/*
 * If nothing else is waiting, the submitter sends, which saves two context switches for each batch.
 * It locks the socket as the network's soft IRQ does, but in reverse order, so it must not wait.
 */
static void queue_and_send(struct trs_tcp_conn *tcp, struct list_head *ops)
	__releases(&tcp->lock)
{
	bool may_send = !trs_tcp_has_tls(tcp) && !this_cpu_read(is_submitter_sending) &&
			list_empty(&tcp->queue) && list_empty(&tcp->fetch_queue);

	list_splice_tail_init(ops, &tcp->queue);
	if (!may_send || !spin_trylock(&tcp->socket->sk->sk_lock.slock)) {
		trs_tcp_schedule_work(tcp);
		spin_unlock_irq(&tcp->lock);
		return;
	}
	spin_unlock_irq(&tcp->lock);
	if (send_from_submitter(tcp))
		schedule_io(tcp);
	bh_unlock_sock(tcp->socket->sk);
}

bool trs_tcp_send_requests(struct trs_conn *conn, struct list_head *ops)
{
	struct trs_tcp_conn *tcp = to_tcp_conn(conn);
	bool is_accepted;

	local_bh_disable();
	spin_lock_irq(&tcp->lock);
	is_accepted = !trs_tcp_has_stopped(tcp);
	if (likely(is_accepted))
		queue_and_send(tcp, ops);
	else
		spin_unlock_irq(&tcp->lock);
	local_bh_enable();
	return is_accepted;
}

static void retry_io(struct work_struct *work)
{
	schedule_io(container_of(work, struct trs_tcp_conn, retry_work.work));
}

static void handle_input(struct trs_tcp_conn *tcp)
{
	if (!trs_tcp_has_tls(tcp)) {
		trs_tcp_receive(tcp, SIZE_MAX);
		return;
	}
	/* Decryption may sleep. */
	WRITE_ONCE(tcp->has_tls_input, 1);
	schedule_io(tcp);
}

static void handle_data_ready(struct sock *sk)
{
	struct trs_tcp_conn *tcp = sk->sk_user_data;

	if (trs_tcp_has_tls(tcp))
		tcp->saved_callbacks.data_ready(sk);
	handle_input(tcp);
}

static void handle_write_space(struct sock *sk)
{
	struct trs_tcp_conn *tcp = sk->sk_user_data;

	tcp->saved_callbacks.write_space(sk);
	if (!test_bit(SOCK_NOSPACE, &tcp->socket->flags))
		schedule_io(tcp);
}

static void check_socket_state(struct trs_tcp_conn *tcp, struct sock *sk)
{
	if (sk->sk_state == TCP_ESTABLISHED)
		return;
	if (READ_ONCE(sk->sk_err) == ETIMEDOUT)
		trs_link_fail(tcp->link, -ETIMEDOUT, "queue %u cannot send: no progress for %u s",
			      tcp->conn->index, TRS_TCP_STALL_SECONDS);
	else
		trs_link_fail(tcp->link, -ECONNRESET, "disconnected by the remote end");
}

static void handle_state_change(struct sock *sk)
{
	struct trs_tcp_conn *tcp = sk->sk_user_data;

	check_socket_state(tcp, sk);
	tcp->saved_callbacks.state_change(sk);
}

/* TCP calls them only under the socket's lock, so none of the previous ones is still running. */
static void swap_callbacks(struct sock *sk, struct trs_socket_callbacks *callbacks, void *user_data)
{
	write_lock_bh(&sk->sk_callback_lock);
	sk->sk_user_data = user_data;
	swap(sk->sk_data_ready, callbacks->data_ready);
	swap(sk->sk_write_space, callbacks->write_space);
	swap(sk->sk_state_change, callbacks->state_change);
	write_unlock_bh(&sk->sk_callback_lock);
}

/* For a link whose features are negotiated. Returns NULL after failing the link. */
struct trs_tcp_conn *trs_tcp_conn_create(struct trs_link *link, unsigned int index)
{
	struct trs_conn *conn = trs_conn_alloc(link, index, sizeof(struct trs_tcp_conn));
	struct trs_tcp_conn *tcp;

	if (!conn)
		return NULL;
	tcp = to_tcp_conn(conn);
	tcp->conn = conn;
	tcp->link = link;
	spin_lock_init(&tcp->lock);
	INIT_WORK(&tcp->work, run_io);
	INIT_DELAYED_WORK(&tcp->retry_work, retry_io);
	INIT_LIST_HEAD(&tcp->queue);
	INIT_LIST_HEAD(&tcp->fetch_queue);
	INIT_LIST_HEAD(&tcp->fetching);
	INIT_LIST_HEAD(&tcp->receiver.ops);
	tcp->receiver.parser.is_from_server = !link->is_server;
	tcp->receiver.parser.has_digests = link->features & TRS_FEATURE_DIGEST;
	if (!trs_staging_alloc(tcp))
		return tcp;
	trs_link_fail(link, -ENOMEM, "out of memory");
	return NULL;
}

/* Takes @socket, whose handshake is complete. */
void trs_tcp_conn_start(struct trs_tcp_conn *tcp, struct socket *socket)
{
	struct sock *sk = socket->sk;

	tcp->socket = socket;
	tcp->saved_callbacks = (struct trs_socket_callbacks) {
		.data_ready = handle_data_ready,
		.write_space = handle_write_space,
		.state_change = handle_state_change,
	};
	spin_lock_irq(&tcp->lock);
	trs_tcp_set_state(tcp, TRS_QUEUE_LIVE);
	spin_unlock_irq(&tcp->lock);

	lock_sock(sk);
	if (!tcp->link->is_server && !trs_tcp_has_tls(tcp)) {
		/* For trs_tcp_send_requests(). */
		sk->sk_allocation = GFP_ATOMIC | __GFP_MEMALLOC | __GFP_NOWARN;
		trs_disable_task_frag(sk);
	}
	swap_callbacks(sk, &tcp->saved_callbacks, tcp);
	tcp->acked_sequence = tcp_sk(sk)->snd_una;
	check_socket_state(tcp, sk);
	handle_input(tcp);
	release_sock(sk);
}

/* Discards what the socket holds, and returns or frees the ops. */
void trs_tcp_conn_close(struct trs_tcp_conn *tcp)
{
	spin_lock_irq(&tcp->lock);
	trs_tcp_set_state(tcp, TRS_QUEUE_STOPPED);
	spin_unlock_irq(&tcp->lock);
	if (tcp->socket) {
		/* Also waits for a submitter that is sending. */
		lock_sock(tcp->socket->sk);
		swap_callbacks(tcp->socket->sk, &tcp->saved_callbacks, NULL);
		release_sock(tcp->socket->sk);
		cancel_work_sync(&tcp->work);
		cancel_delayed_work_sync(&tcp->retry_work);
		trs_socket_abort(tcp->socket);
	}
	trs_staging_free(tcp);
	if (tcp->link->is_server)
		trs_tcp_release_server_ops(tcp);
	else
		trs_tcp_return_requests(tcp);
}
