/* SPDX-License-Identifier: GPL-2.0-or-later */
/*
 * The native protocol's state for one queue pair.
 *
 * Sends and receives share a completion queue, so their handlers never run concurrently. A failed
 * completion only fails the link: its resources stay on their lists until the queue pair is
 * drained, and are then released in one place.
 *
 * Data is mapped and copied under the lock, which therefore disables only bottom halves. No caller
 * may have interrupts disabled; deferred.c takes the responses of those that do.
 */
#ifndef TRS_NATIVE_TYPES_H
#define TRS_NATIVE_TYPES_H

#include <linux/hashtable.h>
#include <linux/sizes.h>

#include "../../limits.h"
#include "../../queue_state.h"
#include "../mr_pool.h"
#include "credits.h"

#define TRS_MAX_REGISTRATIONS	8	/* ahead of one message */
#define TRS_MAX_TRANSFERS	16	/* concurrent bulk transfers of a server */

/* link->message_size contiguous bytes, mapped for the queue pair's device. */
struct trs_buffer {
	struct list_head node;		/* in free_buffers */
	struct list_head owned_node;
	struct page *page;
	struct ib_sge sge;
	struct ib_recv_wr wr;
	struct ib_cqe cqe;
	unsigned int ref_count;		/* writes whose data is in this buffer */
};

/* A message from its post to its completion. */
struct trs_slot {
	struct ib_cqe cqe;
	void *tail;			/* TRS_WIRE_PAGE bytes for what is not gathered */
	u64 dma;
	struct list_head ops;		/* that wait for this send */
	unsigned int nr_wrs;		/* send-queue entries that its completion frees */
	unsigned int nr_descriptors;
	u32 len;
	bool bounced;
};

/* The message being built. */
struct trs_batch {
	struct trs_op *ops[TRS_MAX_DESCRIPTORS];
	unsigned int count;
	struct ib_send_wr send;
	struct ib_sge sges[TRS_MAX_SGE];
	struct ib_reg_wr regs[TRS_MAX_REGISTRATIONS];
	unsigned int nr_regs;
};

struct trs_native;

/* The operations that differ between client and server. The first four run under the lock. */
struct trs_role_ops {
	bool sends_replies;
	/* Posts work requests that are not part of a message. */
	void (*post_other)(struct trs_native *native);
	/* Whether the queued ops should be sent now. */
	bool (*is_due)(struct trs_native *native);
	/* Prepares @op for the batch. -EAGAIN: use a later batch; -EBUSY: @op was dequeued. */
	int (*admit)(struct trs_native *native, struct trs_op *op);
	/* Completes @descriptor. Returns whether @op waits for the send. */
	bool (*describe)(struct trs_native *native, struct trs_op *op,
			 struct trs_descriptor *descriptor);

	void (*sent)(struct trs_native *native, struct list_head *ops, bool idle);
	/* Must recycle @buffer, now or when its ref_count reaches 0. */
	void (*received)(struct trs_native *native, struct trs_buffer *buffer,
			 const struct trs_message *msg, const struct ib_wc *wc);
	work_func_t work;
	void (*drained)(struct trs_native *native);
};

struct trs_native {
	spinlock_t lock;		/* all below, and the posting of work requests */
	struct trs_conn *conn;
	struct trs_link *link;
	const struct trs_role_ops *role_ops;
	struct work_struct work;
	enum trs_queue_state state;
	bool acks_are_remote;
	struct trs_credits credits;

	/* Sending */
	struct list_head queue;
	unsigned int sq_avail;
	unsigned int pending_flags;	/* TRS_HEADER_ flags still to send */
	unsigned int padding_len;	/* of the message that carries them */
	unsigned int nr_sent, nr_acked;	/* index the slots */
	unsigned int stall_ticks;	/* periodic runs with work but no completion */
	bool stalled;
	bool bounce_busy;
	struct trs_buffer *bounce;
	struct trs_slot slots[TRS_SEND_SLOTS];
	struct trs_batch batch;

	/* Receiving */
	struct list_head owned, free_buffers;
	unsigned int nr_usable;		/* owned and not held by writes */
	unsigned int nr_held;
	atomic_t nr_charged;		/* buffers beyond those of the connect */
	unsigned int nr_received;
	bool in_use;			/* since the last periodic work */

	u64 last_tag;
	unsigned int nr_outstanding;
	union {
		struct {		/* client */
			DECLARE_HASHTABLE(by_tag, 7);
			struct list_head mr_wait_list;	/* ops that wait for an MR */
			struct list_head to_invalidate;
			struct list_head unmappable;	/* ops for the work item to complete */
			bool inline_rejected;	/* since the last periodic work */
		};
		struct {		/* server */
			unsigned int nr_ops;		/* that reference this queue pair */
			unsigned int queued_descriptors, queued_bulk;
			u32 queued_bytes;
			struct list_head to_map;	/* bulk ops, in FIFO order */
			struct list_head to_post;
			struct list_head in_transfer;
			unsigned int nr_transfers;
			u32 transfer_bytes;
			struct list_head fragments;	/* of a write; completions only */
			bool has_bad_fragment;
		};
	};
};

static inline void trs_native_set_state(struct trs_native *native, enum trs_queue_state state)
{
	trs_change_queue_state(native->conn, &native->lock, &native->state, state);
}

static inline bool trs_native_has_stopped(const struct trs_native *native)
{
	return native->state >= TRS_QUEUE_STOPPED;
}

static inline struct trs_native *trs_cq_native(struct ib_cq *cq)
{
	return ((struct trs_conn *)cq->cq_context)->state;
}

#endif
