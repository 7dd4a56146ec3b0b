// SPDX-License-Identifier: GPL-2.0-or-later
/* The lifecycle of a link, common to both ends and all transports. */
#include <linux/sched/mm.h>
#include <linux/slab.h>

#include "link.h"
#include "link_size.h"
#include "listen.h"
#include "registry.h"
#include "trace.h"

/**
 * trs_link_init() - initialise a link, with one reference
 * @link: zeroed, except for what its owner has set
 * @nr_conns: the number of connections
 * @events: the owner's callbacks
 * @counters: of the link's path
 *
 * Context: May sleep.
 * Return: 0 or -ENOMEM.
 */
int trs_link_init(struct trs_link *link, unsigned int nr_conns,
		  const struct trs_link_events *events, struct trs_counters __percpu *counters)
{
	link->conns = kcalloc(nr_conns, sizeof(*link->conns), GFP_KERNEL);
	if (!link->conns)
		return -ENOMEM;
	link->nr_conns = nr_conns;
	link->events = events;
	link->counters = counters;
	link->last_activity = jiffies;
	link->last_accept = jiffies;
	INIT_LIST_HEAD(&link->listener_node);
	init_waitqueue_head(&link->wait);
	kref_init(&link->ref);
	return 0;
}
EXPORT_SYMBOL_GPL(trs_link_init);

/**
 * trs_get_link_bytes() - get the memory to reserve for an idle link
 * @route: from trs_route_complete() or from a connect request
 * @protocol: the link's protocol
 * @nr_conns: the number of its connections
 *
 * Context: Any.
 * Return: The size in bytes.
 */
size_t trs_get_link_bytes(const struct trs_route *route, const struct trs_protocol *protocol,
			  unsigned int nr_conns)
{
	const struct trs_transport_ops *transport = trs_get_loaded_transport(route->transport);
	const struct trs_link_ops *ops = trs_get_link_ops(transport, protocol);

	return ops ? nr_conns * ops->conn_bytes : 0;
}
EXPORT_SYMBOL_GPL(trs_get_link_bytes);

/**
 * trs_conn_alloc() - add a connection to a link, which frees it
 * @link: the link
 * @index: below link->nr_conns
 * @data_size: the size of the connection's transport_data
 *
 * Context: May sleep.
 * Return: The connection, or NULL after failing @link.
 */
struct trs_conn *trs_conn_alloc(struct trs_link *link, unsigned int index, size_t data_size)
{
	struct trs_conn *conn = kzalloc(sizeof(*conn) + data_size, GFP_KERNEL);

	if (!conn) {
		trs_link_fail(link, -ENOMEM, "out of memory");
		return NULL;
	}
	conn->link = link;
	conn->index = index;
	conn->last_activity = jiffies;
	link->conns[index] = conn;
	return conn;
}
EXPORT_SYMBOL_GPL(trs_conn_alloc);

/**
 * trs_link_connect() - establish all connections of a client's link
 * @link: has its protocol and name. A transport may also set its ops, for a link of its own
 * @route: from trs_route_complete()
 * @port: the server's
 * @connect_timeout: jiffies within which the first connection must be established
 *
 * Context: May sleep.
 * Return: 0, or the error with which @link has failed.
 */
int trs_link_connect(struct trs_link *link, const struct trs_route *route, u16 port,
		     unsigned long connect_timeout)
{
	unsigned int noio;
	int err;

	link->port = port;
	link->transport = trs_get_loaded_transport(route->transport);
	link->ops = link->ops ?: trs_get_link_ops(link->transport, link->protocol);
	if (!link->ops)
		return trs_link_fail(link, -EXDEV, "the path's transport lacks the protocol %s",
				     link->protocol->name);
	trs_link_charge_optional_conns(link);
	trace_trs_link_state(link, "connecting");
	noio = memalloc_noio_save();
	err = link->transport->connect_link(link, route, port, connect_timeout);
	memalloc_noio_restore(noio);
	if (err)
		return err;
	trs_link_record_activity(link);
	trace_trs_link_state(link, "connected");
	return 0;
}
EXPORT_SYMBOL_GPL(trs_link_connect);

/**
 * trs_link_fail() - record the first error of a link, and notify its owner
 * @link: the link
 * @err: a negative errno
 * @format: the error message, as for printk()
 * @...: its arguments
 *
 * Context: Any.
 * Return: @err.
 */
int trs_link_fail(struct trs_link *link, int err, const char *format, ...)
{
	struct va_format text = { .fmt = format };
	va_list args;

	if (atomic_xchg(&link->failing, 1))
		return err;
	va_start(args, format);
	text.va = &args;
	trs_set_error(&link->last_error, err, "%pV", &text);
	va_end(args);

	/* The owner may free the link as soon as it sees the error. */
	rcu_read_lock();
	/* Pairs with trs_link_error(). */
	smp_store_release(&link->error, err);
	trace_trs_link_state(link, "failed");
	wake_up_all(&link->wait);
	link->events->failed(link);
	rcu_read_unlock();
	return err;
}
EXPORT_SYMBOL_GPL(trs_link_fail);

/**
 * trs_link_close() - drain a link, and complete a client's ops
 * @link: has failed, and has not been closed
 *
 * Context: May sleep, but does not wait for the remote end.
 */
void trs_link_close(struct trs_link *link)
{
	unsigned int noio = memalloc_noio_save();

	trs_listener_remove_link(link);
	if (link->transport)
		link->transport->close_link(link);
	trace_trs_link_state(link, "closed");
	memalloc_noio_restore(noio);
}
EXPORT_SYMBOL_GPL(trs_link_close);

/**
 * trs_link_destroy() - release the adapter's resources of a link
 * @link: has been closed
 *
 * Context: May sleep, for as long as the adapter takes.
 */
void trs_link_destroy(struct trs_link *link)
{
	unsigned int noio = memalloc_noio_save();

	if (link->transport && link->transport->destroy_link)
		link->transport->destroy_link(link);
	trs_link_uncharge_optional_conns(link, 0);
	memalloc_noio_restore(noio);
}
EXPORT_SYMBOL_GPL(trs_link_destroy);

static void close_and_destroy_link(struct work_struct *work)
{
	struct trs_link *link = container_of(work, struct trs_link, close_work);

	trs_link_close(link);
	trs_link_destroy(link);
	queue_work(trs_recovery_wq, link->closed_work);
}

/**
 * trs_link_close_async() - close and destroy a link in a worker of its adapter
 * @link: has failed, and has not been closed
 * @closed_work: runs afterwards, on trs_recovery_wq
 *
 * A server has so many links that those of one hung adapter could occupy all shared workers.
 *
 * Context: May sleep, but does not wait for the adapter.
 */
void trs_link_close_async(struct trs_link *link, struct work_struct *closed_work)
{
	/* After this no accept can set close_wq. */
	trs_listener_remove_link(link);
	link->closed_work = closed_work;
	INIT_WORK(&link->close_work, close_and_destroy_link);
	queue_work(link->close_wq ?: trs_recovery_wq, &link->close_work);
}
EXPORT_SYMBOL_GPL(trs_link_close_async);

static void free_link(struct rcu_head *rcu)
{
	struct trs_link *link = container_of(rcu, struct trs_link, rcu);
	unsigned int i;

	if (link->transport && link->transport->free_link)
		link->transport->free_link(link);
	for (i = 0; i < link->nr_conns; i++)
		kfree(link->conns[i]);
	kfree(link->conns);
	link->events->released(link);
}

static void release_link(struct kref *ref)
{
	call_rcu(&container_of(ref, struct trs_link, ref)->rcu, free_link);
}

/**
 * trs_link_put() - drop a reference; released() follows the last, after an RCU grace period
 * @link: the link
 *
 * Context: Any.
 */
void trs_link_put(struct trs_link *link)
{
	kref_put(&link->ref, release_link);
}
EXPORT_SYMBOL_GPL(trs_link_put);
