/* SPDX-License-Identifier: GPL-2.0-or-later */
/* The server's side of connecting. */
#ifndef TRS_LISTEN_H
#define TRS_LISTEN_H

#include "handshake.h"
#include "link_types.h"

/* The parameters of a link, from its connect request. */
struct trs_link_request {
	struct trs_link_name name;
	struct trs_route route;
	struct trs_origin origin;
	const struct trs_protocol *protocol;
	unsigned int nr_conns;		/* required */
	unsigned int nr_optional;
};

/**
 * struct trs_listener - the owner of the listener
 * @admit: accepts or rejects a client's first connection, before anything is allocated for it.
 *	Returns an initialised link with the optional connections too, and with its protocol, name,
 *	route, origin, nr_optional and is_server set, or an ERR_PTR()
 *
 * Context: @admit may sleep.
 */
struct trs_listener {
	struct trs_link *(*admit)(const struct trs_link_request *request);
};

int trs_listen(enum trs_transport_type type, u16 port, const struct trs_listen_addresses *addresses,
	       const struct trs_listener *listener);
void trs_stop_listening(enum trs_transport_type type);
bool trs_link_is_complete(struct trs_link *link);

int trs_listener_join_link(const struct trs_route *route, const struct trs_origin *origin,
			   const struct trs_connect_request *request,
			   int (*accept)(struct trs_link *link, unsigned int index, void *context),
			   void *context);
void trs_listener_remove_link(struct trs_link *link);

/*
 * For an accept callback that leaves the rest to a worker, for which its close_link() waits. @link
 * is not complete until that worker calls trs_listener_end_accept().
 */
static inline void trs_listener_defer_accept(struct trs_link *link)
{
	atomic_inc(&link->nr_deferred_accepts);
}

/* Once the connection has its state or @link has failed, and before the client is notified. */
static inline void trs_listener_end_accept(struct trs_link *link)
{
	WRITE_ONCE(link->last_accept, jiffies);
	atomic_dec_return_release(&link->nr_deferred_accepts);
}

#endif
