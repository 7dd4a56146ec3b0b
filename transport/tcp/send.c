// SPDX-License-Identifier: GPL-2.0-or-later
/* Sending: one batch of PDUs at a time, and never blocking. */
#include "../trace.h"
#include "client.h"
#include "encode.h"
#include "send.h"
#include "server.h"

#define ALLOCATION_RETRY_DELAY	msecs_to_jiffies(10)

static void add_control_pdu(struct trs_tcp_conn *tcp, enum trs_pdu_code code, u32 padding)
{
	struct trs_pdu *header = trs_batch_next_header(tcp);

	*header = (struct trs_pdu) { .code = code, .len = cpu_to_le32(padding) };
	trs_batch_add_pdu(tcp, NULL);
}

static void dequeue_control_pdus(struct trs_tcp_conn *tcp)
{
	lockdep_assert_held(&tcp->lock);
	if (tcp->control_pdus & TRS_SEND_PONG)
		add_control_pdu(tcp, TRS_PDU_PONG, tcp->pong_padding);
	if (tcp->control_pdus & TRS_SEND_PING)
		add_control_pdu(tcp, TRS_PDU_PING, tcp->ping_padding);
	if (tcp->control_pdus & TRS_SEND_DIGEST_ERROR)
		add_control_pdu(tcp, TRS_PDU_DIGEST_ERROR, 0);
	tcp->control_pdus = 0;
	tcp->ping_padding = 0;
	tcp->pong_padding = 0;
}

/* Returns whether there is anything to send. */
static bool dequeue_batch(struct trs_tcp_conn *tcp)
{
	struct trs_sender *sender = &tcp->sender;

	sender->index = 0;
	sender->payload_bytes = 0;
	spin_lock_irq(&tcp->lock);
	if (unlikely(tcp->control_pdus))
		dequeue_control_pdus(tcp);
	if (tcp->link->is_server)
		trs_tcp_dequeue_responses(tcp);
	else
		trs_tcp_dequeue_requests(tcp);
	spin_unlock_irq(&tcp->lock);
	if (!sender->nr_pdus)
		return false;
	trace_trs_send_post(tcp->conn, sender->batch_number, sender->nr_pdus,
			    sender->payload_bytes);
	trs_count(tcp->link->counters, TRS_MESSAGES_SENT, 1);
	return true;
}

/* Returns whether more PDUs are queued. */
static bool end_batch(struct trs_tcp_conn *tcp)
{
	struct trs_sender *sender = &tcp->sender;
	bool was_full = trs_batch_is_full(sender);

	trace_trs_send_done(tcp->conn, sender->batch_number++, sender->nr_pdus,
			    sender->payload_bytes);
	if (tcp->link->is_server)
		trs_tcp_responses_sent(tcp);
	else
		trs_tcp_requests_sent(tcp);
	sender->nr_pdus = 0;
	return was_full;
}

/* Returns whether the socket has taken all of sender->message. */
static bool send_message(struct trs_tcp_conn *tcp)
{
	struct msghdr *message = &tcp->sender.message;
	struct iov_iter unsent = message->msg_iter;
	struct socket *socket = tcp->socket;
	int result = trs_tcp_has_tls(tcp) ? sock_sendmsg(socket, message) :
		     socket->ops->sendmsg_locked(socket->sk, message, iov_iter_count(&unsent));

	if (likely(result == iov_iter_count(&unsent)))
		return true;
	/* After an error, the socket may have advanced the iterator past what it took. */
	message->msg_iter = unsent;
	iov_iter_advance(&message->msg_iter, max(result, 0));
	if (result < 0 && result != -EAGAIN && result != -ENOMEM && result != -ENOBUFS) {
		trs_link_fail(tcp->link, result == -ETIMEDOUT ? result : -ECONNRESET,
			      "cannot send on queue %u: %pe", tcp->conn->index, ERR_PTR(result));
		return false;
	}
	trs_count(tcp->link->counters, TRS_SEND_QUEUE_STALLS, 1);
	/* If an allocation failed with nothing in flight, no acknowledgment reports free space. */
	queue_delayed_work(trs_io_wq, &tcp->retry_work, ALLOCATION_RETRY_DELAY);
	return false;
}

/* Sends or continues one batch. Returns whether to call it again without waiting for an event. */
bool trs_tcp_send(struct trs_tcp_conn *tcp)
{
	struct trs_sender *sender = &tcp->sender;
	bool is_resumed = sender->nr_pdus;

	if (!is_resumed && !dequeue_batch(tcp))
		return false;
	do {
		if (!msg_data_left(&sender->message))
			trs_encode_pdus(tcp);
		if (!send_message(tcp))
			return false;
	} while (sender->index < sender->nr_pdus);
	return end_batch(tcp) || is_resumed;
}
