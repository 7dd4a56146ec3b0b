/* SPDX-License-Identifier: GPL-2.0-or-later */
/*
 * The server of an RTRS client.
 *
 * Each link has its own chunks, once it has joined a session. The client can write to them at any
 * time, so a request is copied out before it is validated, and a write's data before it is added to
 * a bio. That needs no new rkeys, so responses never carry one.
 *
 * Each op holds a reference to its link.
 */
#ifndef TRS_RTRS_SERVER_TYPES_H
#define TRS_RTRS_SERVER_TYPES_H

#include "types.h"

#define TRS_RTRS_DEPTH		128

struct trs_chunk_table;

struct trs_rtrs_server_link {
	struct trs_link *link;
	struct trs_chunk_table *chunk_table;
	struct list_head chunk_table_node;
	int admitted;			/* login accepted, response not yet sent */
	bool ready;			/* for requests */

	u32 chunk_size;			/* link->max_io, and a page for the header */
	void *chunks;
	struct scatterlist *pages;
	unsigned int nr_mapped;
	struct ib_mr *mrs[TRS_RTRS_DEPTH];
	struct trs_rtrs_buffer info;
	u32 offsets[TRS_RTRS_DEPTH];	/* of the header of each chunk's request */
};

struct trs_rtrs_server_queue {
	struct trs_rtrs_queue queue;
	struct list_head sending;	/* ops whose data the adapter is sending */
	unsigned int nr_waiting;
	DECLARE_BITMAP(deferred, TRS_RTRS_DEPTH);
};

static inline struct trs_rtrs_server_queue *to_server_queue(struct trs_rtrs_queue *queue)
{
	return container_of(queue, struct trs_rtrs_server_queue, queue);
}

static inline void *trs_rtrs_get_chunk(const struct trs_rtrs_server_link *link_state,
				       unsigned int chunk)
{
	return link_state->chunks + chunk * link_state->chunk_size;
}

#endif
