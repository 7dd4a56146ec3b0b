/* SPDX-License-Identifier: GPL-2.0-or-later */
/* The interface of a link. link_types.h gives its lifetime. */
#ifndef TRS_LINK_H
#define TRS_LINK_H

#include "heartbeat.h"
#include "link_types.h"
#include "transport.h"

int trs_link_init(struct trs_link *link, unsigned int nr_conns,
		  const struct trs_link_events *events, struct trs_counters __percpu *counters);
int trs_link_connect(struct trs_link *link, const struct trs_route *route, u16 port,
		     unsigned long connect_timeout);
__printf(3, 4) int trs_link_fail(struct trs_link *link, int err, const char *format, ...);
void trs_link_close(struct trs_link *link);
void trs_link_destroy(struct trs_link *link);
void trs_link_close_async(struct trs_link *link, struct work_struct *closed_work);
void trs_link_put(struct trs_link *link);
struct trs_conn *trs_conn_alloc(struct trs_link *link, unsigned int index, size_t data_size);
size_t trs_get_link_bytes(const struct trs_route *route, const struct trs_protocol *protocol,
			  unsigned int nr_conns);

static inline void trs_link_get(struct trs_link *link)
{
	kref_get(&link->ref);
}

/* Returns false, with @ops untouched, if the link has stopped. */
static inline bool trs_link_send(struct trs_link *link, unsigned int queue, struct list_head *ops)
{
	return link->ops->send_requests(link->conns[queue], ops);
}

/* Returns the number of completions that it processed. */
static inline int trs_link_poll(struct trs_link *link, unsigned int queue)
{
	return link->ops->poll_queue(link->conns[queue]);
}

static inline void trs_link_run_periodic_work(struct trs_link *link)
{
	link->ops->run_periodic_work(link);
}

static inline void trs_link_send_async_event(struct trs_link *link, u32 handle)
{
	if (trs_protocol_has(link->protocol, TRS_CAP_ASYNC_EVENTS))
		link->ops->send_async_event(link, handle);
}

/* The protocol to try after @link failed with -EPROTONOSUPPORT, or NULL. */
static inline const struct trs_protocol *trs_link_get_fallback_protocol(const struct trs_link *link)
{
	return link->transport->fallback_protocol;
}

/* Whether the network stack may still send the pages of @op, although @link is closed. */
static inline bool trs_link_retains_pages(const struct trs_link *link, const struct trs_op *op)
{
	return link->retains_pages && trs_op_is_bulk(op);
}

static inline struct trs_link *trs_op_link(struct trs_op *op)
{
	return op->conn->link;
}

/*
 * Reads a write's data into op->sg. Returns true if that completed synchronously. Otherwise
 * fetched() follows, with op->status set on failure.
 */
static inline bool trs_op_fetch(struct trs_op *op)
{
	return trs_op_link(op)->ops->fetch_write_data(op);
}

/* Sends op->status, with the data or the admin response, and frees @op. */
static inline void trs_op_reply(struct trs_op *op)
{
	trs_op_link(op)->ops->send_response(op);
}

#endif
