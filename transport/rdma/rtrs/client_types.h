/* SPDX-License-Identifier: GPL-2.0-or-later */
/*
 * The client of an RTRS server.
 *
 * The server's chunks and device IDs belong to the session, so all its links share one struct
 * trs_rtrs_session. A link that closes with requests outstanding leaves a struct trs_unfenced_link,
 * which reserves their chunks until a probe shows that the server has dropped the link.
 *
 * Lock order: a queue's lock, then the session's.
 */
#ifndef TRS_RTRS_CLIENT_TYPES_H
#define TRS_RTRS_CLIENT_TYPES_H

#include <linux/hashtable.h>

#include "../mr_pool.h"
#include "types.h"

/* Each chunk's message and header are sent from a slot. With the admin slot, they fill 32 KiB. */
#define TRS_RTRS_MAX_CHUNKS	504
#define TRS_RTRS_IO_SLOT	64
#define TRS_RTRS_ADMIN_SLOT	(TRS_RTRS_MAX_CHUNKS * TRS_RTRS_IO_SLOT)
#define TRS_RTRS_ADMIN_SIZE	512

struct trs_unfenced_link {
	struct list_head node;
	struct trs_link_name name;
	unsigned long probe_at, probe_delay;
	DECLARE_BITMAP(chunks, TRS_RTRS_MAX_CHUNKS);
};

struct trs_rtrs_session {
	spinlock_t lock;			/* all below */
	DECLARE_BITMAP(busy, TRS_RTRS_MAX_CHUNKS);
	DECLARE_HASHTABLE(devices, 6);		/* by handle */
	struct list_head starved;		/* queues that wait for a chunk */
	struct trs_rtrs_queue *next_waiter;	/* the starved queue that gets the next chunk */
	struct list_head admin_waiters;		/* queues whose admin commands wait */
	struct trs_op *active_admin_op;		/* the OPEN or CLOSE in progress */
	bool paused;				/* no I/O starts */
	u64 pause_deadline, next_pause_at;	/* jiffies */

	struct list_head unfenced_links;
	struct delayed_work probe_work;
	struct trs_route probe_route;
	unsigned long probe_route_activity;
	u16 probe_port;
	struct trs_link_settings probe_settings;
};

struct trs_rtrs_client_link {
	struct trs_rtrs_geometry geometry;
	unsigned int nr_chunks;
	unsigned int offset_bits;
	struct trs_unfenced_link *unfenced_link;	/* preallocated: closing cannot fail */
	struct trs_rtrs_buffer slots;
	struct trs_rtrs_remote chunks[TRS_RTRS_MAX_CHUNKS];

	/* Under the first queue's lock. */
	struct trs_op *login;
	enum trs_rnbd_type posted;	/* for the admin command in progress */
	bool versions_negotiated;	/* for the open in progress */
	union trs_rnbd_reply *reply;
	struct scatterlist reply_sg;
	char sessname[TRS_NAME_SIZE];
};

struct trs_rtrs_client_queue {
	struct trs_rtrs_queue queue;
	struct list_head admin_cmds;	/* not yet posted */
	struct list_head to_invalidate;
	struct list_head starved_node, admin_waiter_node;	/* under the session's lock */
	bool has_invalidated;
	u32 invalidated;		/* by the last SEND */
	unsigned int nr_ops;
	struct trs_op *ops[TRS_RTRS_MAX_CHUNKS];
};

static inline struct trs_rtrs_client_queue *to_client_queue(struct trs_rtrs_queue *queue)
{
	return container_of(queue, struct trs_rtrs_client_queue, queue);
}

#endif
