// SPDX-License-Identifier: GPL-2.0-or-later
/*
 * TLS 1.3 handshakes with a pre-shared key, which tlshd performs in user space.
 *
 * tlshd gets a reference to the socket's file, and may hold it after a handshake has been
 * cancelled. The socket is therefore shut down after every failure.
 */
#include <linux/file.h>
#include <linux/sched/signal.h>

#include "../../compat/tls.h"
#include "../psk.h"
#include "tls.h"

#define CLIENT_TIMEOUT_MS	5000
/* Longer, so that a client reports its own timeout and not a closed connection. */
#define SERVER_TIMEOUT_MS	6000
/* Shorter than a client waits for the connect reply of a map. */
#define PROBE_TIMEOUT_MS	3000
#define TIMEOUT_MARGIN		(HZ / 2)
#define SUBMIT_RETRY_MS		20

struct handshake {
	struct socket *socket;
	struct trs_link *link;		/* NULL on a server */
	key_serial_t psk;		/* a server's is known once it has completed */
	unsigned int timeout_ms;
	unsigned long deadline;
	struct task_struct *task;
	int status;			/* -EINPROGRESS until tlshd reports */
	struct completion callback_done;
};

/*
 * tlshd reports EIO for its own failures, EACCES for a failed negotiation, and ETIMEDOUT for the
 * end of the stream. A server that does not accept the PSK sends no alert, and only closes.
 */
static int translate_status(const struct handshake *handshake, int status)
{
	if (!status || status == -EIO)
		return status;
	return handshake->link || status == -EACCES ? -EKEYREJECTED : -ECONNRESET;
}

/* Runs in the process that tlshd has forked for the handshake. */
static void complete_handshake(void *data, int status, key_serial_t psk)
{
	struct handshake *handshake = data;

	if (!handshake->link)
		trs_psk_attach_tlshd();
	handshake->psk = psk;
	WRITE_ONCE(handshake->status, translate_status(handshake, status));
	wake_up_process(handshake->task);
	complete(&handshake->callback_done);
}

static int submit_handshake(struct handshake *handshake)
{
	struct tls_handshake_args args = {
		.ta_sock = handshake->socket,
		.ta_done = complete_handshake,
		.ta_data = handshake,
		/* Only logged. With no name, tlshd requires a reverse DNS entry of the peer. */
		.ta_peername = "trs",
		.ta_timeout_ms = handshake->timeout_ms,
		.ta_num_peerids = 1,
		.ta_my_peerids = { handshake->psk },
	};

	return handshake->link ? tls_client_hello_psk(&args, GFP_KERNEL) :
				 tls_server_hello_psk(&args, GFP_KERNEL);
}

static int get_abort_reason(const struct handshake *handshake)
{
	if (handshake->link && trs_link_error(handshake->link))
		return -ECANCELED;
	if (READ_ONCE(handshake->socket->sk->sk_shutdown) & SEND_SHUTDOWN)
		return -ECONNRESET;
	if (signal_pending(current))
		return -EINTR;
	return time_after_eq(jiffies, handshake->deadline) ? -ETIMEDOUT : 0;
}

/* Returns 0 after a report from tlshd or at @wakeup_time, or the reason to abort. */
static int wait_for_report(struct handshake *handshake, unsigned long wakeup_time)
{
	DECLARE_WAITQUEUE(socket_waiter, current);
	DECLARE_WAITQUEUE(link_waiter, current);
	int err = 0;

	add_wait_queue(sk_sleep(handshake->socket->sk), &socket_waiter);
	if (handshake->link)
		add_wait_queue(&handshake->link->wait, &link_waiter);
	for (;;) {
		long timeout = wakeup_time - jiffies;

		/* A socket wakes only interruptible tasks. */
		set_current_state(TASK_INTERRUPTIBLE);
		if (READ_ONCE(handshake->status) != -EINPROGRESS)
			break;
		err = get_abort_reason(handshake);
		if (err || timeout <= 0)
			break;
		schedule_timeout(timeout);
	}
	__set_current_state(TASK_RUNNING);
	if (handshake->link)
		remove_wait_queue(&handshake->link->wait, &link_waiter);
	remove_wait_queue(sk_sleep(handshake->socket->sk), &socket_waiter);
	return err;
}

/* The kernel queues as few as 3 requests for all of tlshd's users, and has no event for space. */
static int submit_with_retries(struct handshake *handshake)
{
	int err;

	while ((err = submit_handshake(handshake)) == -EAGAIN) {
		err = wait_for_report(handshake, jiffies + msecs_to_jiffies(SUBMIT_RETRY_MS));
		if (err)
			break;
	}
	return err;
}

static int wait_for_result(struct handshake *handshake)
{
	int err = wait_for_report(handshake, handshake->deadline);

	if (err && tls_handshake_cancel(handshake->socket->sk))
		return err;
	wait_for_completion(&handshake->callback_done);
	/* The timeouts of tlshd and of the peer expire at about the same time as this one. */
	if (!err && time_after(jiffies, handshake->deadline - TIMEOUT_MARGIN))
		err = -ETIMEDOUT;
	/* tlshd reports its own timeout as a failure that the peer caused. */
	return handshake->status && err ? err : handshake->status;
}

static int run_handshake(struct handshake *handshake)
{
	int err;

	handshake->deadline = jiffies + msecs_to_jiffies(handshake->timeout_ms);
	handshake->task = current;
	handshake->status = -EINPROGRESS;
	init_completion(&handshake->callback_done);
	err = submit_with_retries(handshake) ?: wait_for_result(handshake);
	if (err)
		kernel_sock_shutdown(handshake->socket, SHUT_RDWR);
	return err;
}

static int describe_failure(const struct handshake *handshake, int err, struct trs_error *error)
{
	const char *role = handshake->link ? "client" : "server";

	switch (err) {
	case -ESRCH:
		return trs_set_error(error, err,
				     "tlshd is not running on the %s: install ktls-utils and start tlshd.service",
				     role);
	case -EIO:
		return trs_set_error(error, err,
				     "tlshd on the %s could not set up kernel TLS: see its log",
				     role);
	case -ETIMEDOUT:
		return trs_set_error(error, err,
				     "TLS handshake timed out after %u ms: check tlshd on both hosts",
				     handshake->timeout_ms);
	case -ECONNRESET:
		return trs_set_error(error, err, "connection closed during the TLS handshake");
	default:
		return trs_set_error(error, err, "TLS handshake failed on the %s: %pe", role,
				     ERR_PTR(err));
	}
}

/*
 * Requests a handshake on an unconnected socket, which tlshd fails at once. That shows whether it
 * is running, and its report attaches it to the server's PSKs.
 */
static int probe_tlshd(struct handshake *handshake)
{
	struct file *file;
	int err;

	err = sock_create_kern(&init_net, AF_INET, SOCK_STREAM, IPPROTO_TCP, &handshake->socket);
	if (err)
		return err;
	/* This releases the socket if it fails. */
	file = sock_alloc_file(handshake->socket, 0, NULL);
	if (IS_ERR(file))
		return PTR_ERR(file);
	err = run_handshake(handshake);
	fput(file);
	return handshake->status == -EINPROGRESS ? err : 0;
}

/**
 * trs_tls_check_server() - prepare this host to accept a TLS handshake
 * @error: receives the error message
 *
 * Context: A kernel thread. The first call after tlshd has started waits for it, for
 * %PROBE_TIMEOUT_MS at most.
 * Return: 0; -EOPNOTSUPP if the kernel lacks TLS, -ENOKEY if no allow list has a key, -ESRCH if
 * tlshd is not running or does not respond, or another negative errno.
 */
int trs_tls_check_server(struct trs_error *error)
{
	struct handshake probe = { .timeout_ms = PROBE_TIMEOUT_MS };
	int err;

	err = trs_check_tls_support("server", error) ?: trs_psk_publish_server_keys(error);
	if (err || trs_psk_is_tlshd_attached())
		return err;
	err = probe_tlshd(&probe);
	if (err == -ETIMEDOUT)
		return trs_set_error(error, -ESRCH, "tlshd on the server did not respond in %d ms",
				     PROBE_TIMEOUT_MS);
	return err ? describe_failure(&probe, err, error) : 0;
}

/**
 * trs_tls_connect() - perform a client's handshake
 * @socket: connected, with a file
 * @key: the session's key
 * @link: is failed if the handshake fails. Its failure cancels the handshake
 *
 * Context: Sleeps for %CLIENT_TIMEOUT_MS at most.
 * Return: 0 once the socket encrypts, or the link's error.
 */
int trs_tls_connect(struct socket *socket, const struct trs_key *key, struct trs_link *link)
{
	struct handshake handshake = { .socket = socket, .link = link,
				       .timeout_ms = CLIENT_TIMEOUT_MS };
	struct key *psk = trs_psk_create_for_client(key);
	struct trs_error error;
	int err = PTR_ERR_OR_ZERO(psk);

	if (!err) {
		handshake.psk = key_serial(psk);
		err = run_handshake(&handshake);
		key_put(psk);
	}
	if (!err)
		return 0;
	if (err == -EKEYREJECTED)
		trs_set_error(&error, err,
			      "TLS handshake failed: no allow list of the server has key %s with the same secret, or its tlshd failed",
			      key->name);
	else
		describe_failure(&handshake, err, &error);
	return trs_link_fail(link, err, "%s", error.text);
}

/**
 * trs_tls_accept() - perform a server's handshake, after trs_tls_check_server()
 * @socket: connected, with a file. kernel_sock_shutdown() cancels the handshake
 * @key_name: receives the name of the client's key, in %TRS_KEY_NAME_SIZE bytes
 * @error: receives the error message
 *
 * Context: Sleeps for %SERVER_TIMEOUT_MS at most.
 * Return: 0 once the socket encrypts, or a negative errno.
 */
int trs_tls_accept(struct socket *socket, char *key_name, struct trs_error *error)
{
	struct handshake handshake = { .socket = socket, .timeout_ms = SERVER_TIMEOUT_MS };
	int err = run_handshake(&handshake);

	if (err && err != -EKEYREJECTED)
		return describe_failure(&handshake, err, error);
	if (err || trs_psk_get_key_name(handshake.psk, key_name))
		return trs_set_error(error, -EKEYREJECTED,
				     "TLS handshake failed: the client has no key of an allow list");
	return 0;
}

/* For trsctl doctor. */
#ifdef TRS_HAVE_TLS_HANDSHAKE
MODULE_INFO(tls, "yes");
#else
MODULE_INFO(tls, "no");
#endif
