/* SPDX-License-Identifier: GPL-2.0-or-later */
/*
 * The RTRS protocol's state for one queue pair, on both ends.
 *
 * As in the native protocol, a failed completion only fails the link, and its resources are
 * released once the queue pair is drained. Completed ops are moved to a "done" list, which the
 * caller passes to trs_rtrs_complete_ops() after dropping the lock. All locks disable only bottom
 * halves, since data is mapped under them.
 */
#ifndef TRS_RTRS_TYPES_H
#define TRS_RTRS_TYPES_H

#include <linux/kfifo.h>
#include <linux/sizes.h>

#include "../../limits.h"
#include "../../queue_state.h"
#include "../conn.h"
#include "../dma.h"
#include "rnbd.h"

#define TRS_RTRS_RECEIVES	256
#define TRS_RTRS_CHAIN		16	/* work requests in one post */
#define TRS_RTRS_SIGNAL_EVERY	16

/* Memory that stays mapped for a link's device. */
struct trs_rtrs_buffer {
	void *data;
	u64 dma;
	u32 size;
	enum dma_data_direction dir;
};

union trs_rtrs_wr {
	struct ib_send_wr wr;
	struct ib_rdma_wr rdma;
	struct ib_reg_wr reg;
};

struct trs_rtrs_queue;

/* The operations that differ between client and server. Only post runs under the lock. */
struct trs_rtrs_role_ops {
	size_t queue_size;		/* of what embeds struct trs_rtrs_queue at its start */
	/* Also sets link->state, if no other queue pair has, and allocates queue->info. */
	int (*start)(struct trs_rtrs_queue *queue);
	/* These two return NULL or an error message. */
	const char *(*handle_info)(struct trs_rtrs_queue *queue, u32 len);
	const char *(*handle_message)(struct trs_rtrs_queue *queue, const struct ib_wc *wc,
				      const void *data);
	void (*post)(struct trs_rtrs_queue *queue, struct list_head *done);
	void (*complete_ops)(struct trs_rtrs_queue *queue, struct list_head *done);
	void (*work)(struct trs_rtrs_queue *queue);
	void (*stop)(struct trs_rtrs_queue *queue);
	void (*drained)(struct trs_rtrs_queue *queue);
	void (*link_drained)(struct trs_link *link);
	void (*link_free)(struct trs_link *link);
};

struct trs_rtrs_queue {
	spinlock_t lock;		/* the send state, and each role's lists */
	struct trs_conn *conn;
	struct trs_link *link;
	const struct trs_rtrs_role_ops *role_ops;
	struct delayed_work work;
	enum trs_queue_state state;

	/* Sending */
	struct list_head waiting;
	bool ping_pending, pong_pending, stalled;
	unsigned int sq_avail;
	unsigned int unsignalled;
	DECLARE_KFIFO_PTR(signalled, u16);	/* entries that each completion will free */
	unsigned int nr_wrs, nr_sges;
	union trs_rtrs_wr wrs[TRS_RTRS_CHAIN];
	struct ib_sge sges[2 * TRS_MAX_SGE];

	/* Receiving, which only the completion handler touches */
	struct trs_rtrs_buffer info;	/* the first queue pair's first receive */
	struct trs_rtrs_buffer recv_ring;
	unsigned int nr_posted, nr_received;
};

static inline void trs_rtrs_set_state(struct trs_rtrs_queue *queue, enum trs_queue_state state)
{
	trs_change_queue_state(queue->conn, &queue->lock, &queue->state, state);
}

static inline bool trs_rtrs_has_stopped(const struct trs_rtrs_queue *queue)
{
	return queue->state >= TRS_QUEUE_STOPPED;
}

/* The maximum work requests of a request or a response with @nents data segments. */
static inline unsigned int trs_rtrs_count_wrs(const struct ib_qp_cap *cap, unsigned int nents)
{
	return DIV_ROUND_UP(nents + 1, cap->max_send_sge) + 2;
}

static inline void trs_rtrs_complete_ops(struct trs_rtrs_queue *queue, struct list_head *done)
{
	if (!list_empty(done))
		queue->role_ops->complete_ops(queue, done);
}

static inline struct trs_rtrs_queue *trs_rtrs_cq_queue(struct ib_cq *cq)
{
	return ((struct trs_conn *)cq->cq_context)->state;
}

/* Bracket the CPU's use of part of a buffer. */
static inline void *trs_rtrs_sync_for_cpu(struct trs_link *link, struct trs_rtrs_buffer *buffer,
					  u32 offset, u32 len)
{
	ib_dma_sync_single_for_cpu(trs_link_device(link), buffer->dma + offset, len, buffer->dir);
	return buffer->data + offset;
}

static inline u64 trs_rtrs_sync_for_device(struct trs_link *link, struct trs_rtrs_buffer *buffer,
					   u32 offset, u32 len)
{
	ib_dma_sync_single_for_device(trs_link_device(link), buffer->dma + offset, len,
				      buffer->dir);
	return buffer->dma + offset;
}

#endif
