// SPDX-License-Identifier: GPL-2.0-or-later
/* The server's side of connecting: groups a client's connections into links. */
#include <linux/mutex.h>

#include "link_size.h"
#include "listen.h"
#include "registry.h"
#include "trace.h"

static const struct trs_listener *owner;

/* Links that still lack a connection. accept_lock also serializes a close with an accept. */
static LIST_HEAD(incomplete);
static DEFINE_MUTEX(accept_lock);

void trs_listener_remove_link(struct trs_link *link)
{
	if (!link->is_server)
		return;
	mutex_lock(&accept_lock);
	list_del_init(&link->listener_node);
	mutex_unlock(&accept_lock);
}

/**
 * trs_link_is_complete() - test whether a server's link has all its connections
 * @link: the link
 *
 * Call no link operation before this has returned true.
 *
 * Context: May sleep.
 * Return: true if all connections are accepted and @link has not failed.
 */
bool trs_link_is_complete(struct trs_link *link)
{
	bool complete;

	mutex_lock(&accept_lock);
	/* Pairs with trs_listener_end_accept(). */
	complete = list_empty(&link->listener_node) &&
		   !atomic_read_acquire(&link->nr_deferred_accepts) && !trs_link_error(link);
	mutex_unlock(&accept_lock);
	return complete;
}
EXPORT_SYMBOL_GPL(trs_link_is_complete);

static bool is_same_link(const struct trs_link *link, const struct trs_link_request *request)
{
	return uuid_equal(&link->name.session, &request->name.session) &&
	       uuid_equal(&link->name.path, &request->name.path) &&
	       link->name.generation == request->name.generation &&
	       trs_route_equal(&link->route, &request->route) &&
	       !memcmp(link->origin.gid.bytes, request->origin.gid.bytes,
		       sizeof(request->origin.gid.bytes));
}

static struct trs_link *find_or_admit_link(const struct trs_link_request *request,
					   unsigned int index)
{
	struct trs_link *link;

	list_for_each_entry(link, &incomplete, listener_node) {
		if (!is_same_link(link, request))
			continue;
		if (link->protocol != request->protocol ||
		    trs_link_count_required_conns(link) != request->nr_conns ||
		    index >= link->nr_conns || link->conns[index])
			return ERR_PTR(-ECONNRESET);
		return link;
	}

	if (index >= request->nr_conns)
		return ERR_PTR(-ECONNRESET);
	link = owner->admit(request);
	if (IS_ERR(link))
		return link;
	link->transport = trs_get_loaded_transport(request->route.transport);
	link->ops = trs_get_link_ops(link->transport, link->protocol);
	trs_link_charge_optional_conns(link);
	list_add(&link->listener_node, &incomplete);
	return link;
}

static bool has_all_conns(const struct trs_link *link)
{
	unsigned int i;

	for (i = 0; i < link->nr_conns; i++) {
		if (!link->conns[i])
			return false;
	}
	return true;
}

static const struct trs_protocol *select_protocol(const struct trs_route *route,
						  const struct trs_connect_request *request)
{
	if (trs_has_native_signature(&request->params))
		return &trs_native_protocol;
	return trs_get_loaded_transport(route->transport)->fallback_protocol;
}

/**
 * trs_listener_join_link() - add an incoming connection to its link, which is created if needed
 * @route: the connection's addresses
 * @origin: its verified source
 * @request: has passed trs_check_connect_request()
 * @accept: creates the connection of the link at @index and accepts it, or fails the link
 * @context: for @accept
 *
 * Context: May sleep. @accept runs under a mutex that excludes trs_link_close(). All links share
 * it, so @accept must wait for neither the network nor an adapter: see trs_listener_defer_accept().
 * Return: The result of @accept, or the errno with which to reject the connection.
 */
int trs_listener_join_link(const struct trs_route *route, const struct trs_origin *origin,
			   const struct trs_connect_request *request,
			   int (*accept)(struct trs_link *link, unsigned int index, void *context),
			   void *context)
{
	struct trs_link_request link_request = {
		.name = { request->session, request->path, le16_to_cpu(request->generation) },
		.route = *route,
		.origin = *origin,
		.protocol = select_protocol(route, request),
		.nr_conns = le16_to_cpu(request->nr_conns),
		.nr_optional = request->conn ? 0 : trs_get_optional_conns(request),
	};
	unsigned int index = le16_to_cpu(request->conn);
	struct trs_link *link;
	int err;

	if (!link_request.protocol)
		return -EPROTONOSUPPORT;
	mutex_lock(&accept_lock);
	link = find_or_admit_link(&link_request, index);
	err = PTR_ERR_OR_ZERO(link) ?: accept(link, index, context);
	if (!err)
		WRITE_ONCE(link->last_accept, jiffies);
	if (!err && has_all_conns(link)) {
		list_del_init(&link->listener_node);
		trace_trs_link_state(link, "accepted");
	}
	mutex_unlock(&accept_lock);
	return err;
}
EXPORT_SYMBOL_GPL(trs_listener_join_link);

/**
 * trs_listen() - start the host's one listener on a transport
 * @type: the transport
 * @port: the port
 * @addresses: to listen on; not referenced after the call
 * @listener: the owner's callback
 *
 * Context: May sleep. Between trs_transports_get() and trs_transports_put().
 * Return: 0, -ENOPKG if the transport's module cannot be loaded, or the transport's error.
 */
int trs_listen(enum trs_transport_type type, u16 port, const struct trs_listen_addresses *addresses,
	       const struct trs_listener *listener)
{
	const struct trs_transport_ops *transport = trs_load_transport(type);

	owner = listener;
	return transport ? transport->start_listener(port, addresses) : -ENOPKG;
}
EXPORT_SYMBOL_GPL(trs_listen);

/**
 * trs_stop_listening() - stop a listener, and leave its links open
 * @type: a transport for which trs_listen() has succeeded
 *
 * Context: May sleep. Waits for calls of admit().
 */
void trs_stop_listening(enum trs_transport_type type)
{
	trs_get_loaded_transport(type)->stop_listener();
}
EXPORT_SYMBOL_GPL(trs_stop_listening);
