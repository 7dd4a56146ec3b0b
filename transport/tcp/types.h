/* SPDX-License-Identifier: GPL-2.0-or-later */
/*
 * A connection on TCP: one socket for each queue of a link.
 *
 * Input is parsed as it arrives, under the socket's lock: in soft IRQ, or with TLS in the work
 * item. It is never left in the socket, so a stuck disk blocks nothing else. The work item sends,
 * and without TLS so does a client's submitter, both under the socket's lock. Neither waits for the
 * network. A client's socket copies what it sends, so no packet refers to the pages of a request.
 *
 * Lock order: the socket's lock, conn->lock. No event of the link runs under conn->lock.
 */
#ifndef TRS_TCP_TYPES_H
#define TRS_TCP_TYPES_H

#include <linux/hashtable.h>
#include <linux/sizes.h>
#include <net/sock.h>

#include "../handshake.h"
#include "../link.h"
#include "../queue_state.h"
#include "cursor.h"
#include "pdu.h"

/* A stream has no message size, and a server takes inline writes up to TRS_MAX_INLINE_WRITE. */
#define TRS_TCP_LINK_PARAMS ((struct trs_link_params) { \
	.version = TRS_NATIVE_VERSION, \
	.message_pages = 1, \
	.signature = cpu_to_le32(TRS_SIGNATURE), \
})

#define TRS_BATCH_PDUS		64
#define TRS_BATCH_SEGMENTS	160
/* A client with digests stages its write data too. */
#define TRS_MAX_STAGING_SIZE	(SZ_128K + SZ_4K)
#define TRS_MIN_STAGING_SIZE	SZ_4K

struct trs_outgoing_pdu {
	struct trs_pdu header;
	struct trs_op *op;	/* has the payload, and is released once the batch is sent */
	u32 payload_len;
};

/* The batch of PDUs that is being sent. */
struct trs_sender {
	unsigned int nr_pdus;
	u32 payload_bytes;
	u32 batch_number;

	/* The PDU that is being encoded. */
	unsigned int index;
	bool is_in_payload;
	struct trs_cursor cursor;
	u32 remaining;
	u32 crc;

	/* The encoded bytes that the socket has not taken yet. */
	struct msghdr message;
	unsigned int nr_segments;
	u32 encoded_bytes;
	u32 staged_bytes, staging_size;
	bool stages_data, is_spliced;
	struct page *staging[DIV_ROUND_UP(TRS_MAX_STAGING_SIZE, PAGE_SIZE)];
	struct bio_vec segments[TRS_BATCH_SEGMENTS];
	struct trs_outgoing_pdu pdus[TRS_BATCH_PDUS];
};

/* Under the socket's lock. */
struct trs_receiver {
	struct trs_parser parser;
	struct trs_op *op;		/* of the current PDU */
	struct trs_cursor cursor;
	struct list_head ops;		/* received in this pass */
	unsigned int nr_ops;
	u32 pass_number;
	u64 last_tag;			/* server */
	bool is_discarding;		/* after an error */
};

#define TRS_SEND_PING		0x01
#define TRS_SEND_PONG		0x02
#define TRS_SEND_DIGEST_ERROR	0x04

struct trs_socket_callbacks {
	void (*data_ready)(struct sock *sk);
	void (*write_space)(struct sock *sk);
	void (*state_change)(struct sock *sk);
};

struct trs_tcp_conn {
	struct trs_conn *conn;
	struct trs_link *link;
	struct socket *socket;
	struct trs_socket_callbacks saved_callbacks;
	struct work_struct work;
	struct delayed_work retry_work;
	int has_tls_input;
	u32 acked_sequence;		/* at the last update_activity() */

	spinlock_t lock;		/* the fields up to receiver */
	enum trs_queue_state state;
	u8 control_pdus;		/* TRS_SEND_*; they precede all ops */
	u32 ping_padding, pong_padding;
	struct list_head queue;		/* requests or responses to send */
	struct list_head fetch_queue;	/* writes whose FETCH or DATA is to be sent */
	unsigned int nr_outstanding;	/* requests that have no response */
	/* Client. */
	u64 last_tag;
	bool inline_rejected;		/* the server lacked a buffer in the last second */
	DECLARE_HASHTABLE(by_tag, 6);
	/* Server. */
	struct list_head fetching;	/* writes whose DATA is expected, in that order */
	unsigned int nr_ops;		/* passed to the owner, and not yet freed */
	unsigned int fetch_stall_ticks;

	struct trs_receiver receiver;
	struct trs_sender sender;
};

static inline struct trs_tcp_conn *to_tcp_conn(struct trs_conn *conn)
{
	return (struct trs_tcp_conn *)conn->transport_data;
}

static inline bool trs_tcp_has_tls(const struct trs_tcp_conn *tcp)
{
	return tcp->link->features & TRS_FEATURE_TLS;
}

static inline bool trs_tcp_has_stopped(const struct trs_tcp_conn *tcp)
{
	return READ_ONCE(tcp->state) >= TRS_QUEUE_STOPPED;
}

static inline void trs_tcp_set_state(struct trs_tcp_conn *tcp, enum trs_queue_state state)
{
	trs_change_queue_state(tcp->conn, &tcp->lock, &tcp->state, state);
}

/* Under the lock, so that the work item cannot be queued after the close has cancelled it. */
static inline void trs_tcp_schedule_work(struct trs_tcp_conn *tcp)
{
	lockdep_assert_held(&tcp->lock);
	if (likely(!trs_tcp_has_stopped(tcp)) && !work_pending(&tcp->work))
		queue_work(trs_io_wq, &tcp->work);
}

static inline void trs_tcp_queue_control_pdu(struct trs_tcp_conn *tcp, u8 control_pdu, u32 padding)
{
	u32 *max_padding = control_pdu == TRS_SEND_PING ? &tcp->ping_padding : &tcp->pong_padding;
	unsigned long flags;

	spin_lock_irqsave(&tcp->lock, flags);
	tcp->control_pdus |= control_pdu;
	*max_padding = max(*max_padding, padding);
	trs_tcp_schedule_work(tcp);
	spin_unlock_irqrestore(&tcp->lock, flags);
}

/* A batch ends at 256 KiB, so that a heartbeat never waits for much more. */
static inline bool trs_batch_is_full(const struct trs_sender *sender)
{
	return sender->nr_pdus == TRS_BATCH_PDUS || sender->payload_bytes >= SZ_256K;
}

static inline struct trs_pdu *trs_batch_next_header(struct trs_tcp_conn *tcp)
{
	return &tcp->sender.pdus[tcp->sender.nr_pdus].header;
}

/* Adds the PDU whose header the caller has written through trs_batch_next_header(). */
static inline void trs_batch_add_pdu(struct trs_tcp_conn *tcp, struct trs_op *op)
{
	struct trs_outgoing_pdu *pdu = &tcp->sender.pdus[tcp->sender.nr_pdus++];

	pdu->op = op;
	pdu->payload_len = trs_pdu_get_payload_len(&pdu->header, tcp->link->is_server);
	tcp->sender.payload_bytes += pdu->payload_len;
}

#endif
