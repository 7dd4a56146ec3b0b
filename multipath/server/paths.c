// SPDX-License-Identifier: GPL-2.0-or-later
/* Admission, monitoring and closing of a server's paths. */
#include <linux/slab.h>

#include "../../transport/listen.h"
#include "dispatch.h"
#include "lock.h"
#include "login.h"
#include "paths.h"
#include "reservation.h"
#include "session.h"

/* Queue pairs of paths that have not joined a session yet. */
#define MAX_PENDING		256
#define MAX_PENDING_PER_ADDR	128
#define DEFERRED_CONNS_PER_UNIT	4	/* queue pairs that count as one */
#define LOGIN_TIMEOUT		(10 * HZ)	/* after the link's latest connection */

static LIST_HEAD(pending);
static atomic_t nr_open, nr_allocated;
static DECLARE_WAIT_QUEUE_HEAD(path_released);

static void run_periodic_work(struct work_struct *work);
static DECLARE_DELAYED_WORK(periodic_work, run_periodic_work);

static void close_path(struct work_struct *work)
{
	struct trs_server_path *path = container_of(work, struct trs_server_path, close_work);
	struct trs_link *link = &path->link;
	char text[TRS_ROUTE_TEXT_SIZE];

	if (link->error != -ECONNRESET && link->error != -ECANCELED &&
	    READ_ONCE(path->state) != TRS_SERVER_PATH_REJECTED)
		pr_info_ratelimited("closing path %s: %s\n", trs_format_route(&link->route, text),
				    link->last_error.text);
	trs_config_lock();
	trs_detach_path(path);
	trs_config_unlock();
	trs_link_close_async(link, &path->closed_work);
}

static void put_closed_path(struct work_struct *work)
{
	trs_link_put(&container_of(work, struct trs_server_path, closed_work)->link);
	if (atomic_dec_and_test(&nr_open))
		wake_up_all(&path_released);
}

static void link_failed(struct trs_link *link)
{
	queue_work(trs_recovery_wq, &to_server_path(link)->close_work);
}

static void free_path(struct trs_server_path *path)
{
	trs_reservation_put(path);
	free_percpu(path->inflight);
	trs_stats_free(&path->stats);
	kfree(path);
}

static void link_released(struct trs_link *link)
{
	struct trs_server_path *path = to_server_path(link);

	if (path->session)
		trs_server_session_put(path->session);
	free_path(path);
	if (atomic_dec_and_test(&nr_allocated))
		wake_up_all(&path_released);
}

static void op_fetched(struct trs_op *op)
{
	trs_server_events->fetched(op);
}

static void pong_received(struct trs_link *link)
{
	trs_config_wake_waiters();
}

static const struct trs_link_events link_events = {
	.failed = link_failed,
	.released = link_released,
	.alloc_op = trs_alloc_op,
	.free_op = trs_free_op,
	.request = trs_dispatch_op,
	.fetched = op_fetched,
	.pong = pong_received,
};

static unsigned int get_pending_weight(const struct trs_protocol *protocol, unsigned int nr_conns)
{
	return trs_protocol_has(protocol, TRS_CAP_DEFERRED_BUFFERS) ?
	       DIV_ROUND_UP(nr_conns, DEFERRED_CONNS_PER_UNIT) : nr_conns;
}

static int check_pending_limit(const struct trs_addr *addr, unsigned int new_weight,
			       struct trs_error *error)
{
	unsigned int total = new_weight, from_addr = new_weight;
	struct trs_server_path *path;

	list_for_each_entry(path, &pending, node) {
		unsigned int nr_conns = trs_link_count_required_conns(&path->link);
		unsigned int weight = get_pending_weight(path->link.protocol, nr_conns);

		total += weight;
		if (!memcmp(path->link.route.src.bytes, addr->bytes, sizeof(addr->bytes)))
			from_addr += weight;
	}
	if (total <= MAX_PENDING && from_addr <= MAX_PENDING_PER_ADDR)
		return 0;
	return trs_set_error(error, -EUSERS,
			     "pending queue pair limit exceeded: %u in total (maximum %u), %u from this address (maximum %u)",
			     total, MAX_PENDING, from_addr, MAX_PENDING_PER_ADDR);
}

static struct trs_link *reject_link(const struct trs_origin *origin, int err, const char *reason)
{
	char text[TRS_ORIGIN_TEXT_SIZE];

	pr_info_ratelimited("rejected a connection from %s: %s\n", trs_format_origin(origin, text),
			    reason);
	return ERR_PTR(err);
}

static struct trs_link *create_path(const struct trs_link_request *request)
{
	struct trs_server_path *path = kzalloc(sizeof(*path), GFP_KERNEL);
	struct trs_error error;
	int err;

	if (!path)
		return ERR_PTR(-ENOMEM);
	path->link.is_server = true;
	path->link.protocol = request->protocol;
	path->link.nr_optional = request->nr_optional;
	path->link.name = request->name;
	path->link.route = request->route;
	path->link.origin = request->origin;
	err = trs_reservation_create(path, trs_find_session(&request->name.session),
				     request->nr_conns, &error);
	if (err) {
		free_path(path);
		/* In a reject, EUSERS means the limit on pending links, so send ENOBUFS. */
		return reject_link(&request->origin, err == -EUSERS ? -ENOBUFS : err, error.text);
	}
	path->inflight = alloc_percpu(long);
	if (!path->inflight || trs_stats_init(&path->stats) ||
	    trs_link_init(&path->link, request->nr_conns + request->nr_optional, &link_events,
			  path->stats.counters)) {
		free_path(path);
		return ERR_PTR(-ENOMEM);
	}
	INIT_WORK(&path->close_work, close_path);
	INIT_WORK(&path->closed_work, put_closed_path);
	list_add_tail(&path->node, &pending);
	atomic_inc(&nr_open);
	atomic_inc(&nr_allocated);
	queue_delayed_work(trs_recovery_wq, &periodic_work, HZ);
	return &path->link;
}

static struct trs_link *admit_link(const struct trs_link_request *request)
{
	unsigned int weight = get_pending_weight(request->protocol, request->nr_conns);
	const struct trs_origin *origin = &request->origin;
	struct trs_error error;
	struct trs_link *link;
	int err;

	trs_config_lock();
	err = trs_server_events->may_connect(request, &error) ?:
	      check_pending_limit(&origin->addr, weight, &error);
	link = err ? reject_link(origin, err, error.text) : create_path(request);
	trs_config_unlock();
	return link;
}

/**
 * trs_server_listen() - start to accept paths
 * @transport: of the paths
 * @port: to listen on
 * @addresses: to listen on
 *
 * Context: Process context, without the config lock.
 * Return: 0 or a negative errno.
 */
int trs_server_listen(enum trs_transport_type transport, u16 port,
		      const struct trs_listen_addresses *addresses)
{
	static const struct trs_listener listener = { .admit = admit_link };

	return trs_listen(transport, port, addresses, &listener);
}

/* For clients that do not fence: they may resend a write from @link on a responsive path. */
static bool has_failover_timed_out(struct trs_link *link, unsigned long last_activity)
{
	unsigned int timeout = link->protocol->failover_timeout;
	struct trs_server_path *other;

	if (!timeout || trs_link_get_ping_age(link) <= timeout)
		return false;
	list_for_each_entry(other, &to_server_path(link)->session->paths, node) {
		if (time_after(READ_ONCE(other->link.last_activity), last_activity + timeout))
			return true;
	}
	return false;
}

/* A running client sends heartbeats well within ping_interval. */
static void monitor_link(struct trs_link *link)
{
	unsigned long last_activity = READ_ONCE(link->last_activity);

	if (time_after(jiffies, last_activity + link->protocol->heartbeat_timeout) ||
	    has_failover_timed_out(link, last_activity))
		trs_link_fail(link, -ETIMEDOUT, "heartbeat timeout: no activity for %u ms",
			      jiffies_to_msecs(jiffies - last_activity));
	else if (time_after(jiffies, last_activity + link->protocol->ping_interval))
		trs_link_ping(link);
	trs_link_run_periodic_work(link);
}

static void run_periodic_work(struct work_struct *work)
{
	struct trs_server_path *path;
	struct trs_server_session *session;

	trs_config_lock();
	list_for_each_entry(path, &pending, node) {
		if (time_after(jiffies, READ_ONCE(path->link.last_accept) + LOGIN_TIMEOUT) ||
		    path->state == TRS_SERVER_PATH_REJECTED)
			trs_link_fail(&path->link, -ETIMEDOUT, "no successful LOGIN within %d s",
				      LOGIN_TIMEOUT / HZ);
	}
	list_for_each_entry(session, &trs_server_sessions, node) {
		list_for_each_entry(path, &session->paths, node)
			monitor_link(&path->link);
	}
	if (atomic_read(&nr_open))
		queue_delayed_work(trs_recovery_wq, &periodic_work, HZ);
	trs_config_unlock();
}

/**
 * trs_server_path_count_inflight() - count the I/O requests that have no response yet
 * @path: the path that received them
 *
 * Context: Any context.
 * Return: The sum of per-CPU counters, which is approximate under load.
 */
long trs_server_path_count_inflight(const struct trs_server_path *path)
{
	long sum = 0;
	int cpu;

	for_each_possible_cpu(cpu)
		sum += READ_ONCE(*per_cpu_ptr(path->inflight, cpu));
	return max(sum, 0L);
}

/**
 * trs_server_sessions_init() - initialize the session layer
 * @events: must stay valid until trs_server_sessions_exit()
 * @sysfs_ops: the same
 *
 * Context: Module initialization.
 * Return: 0 or -ENOMEM.
 */
int trs_server_sessions_init(const struct trs_server_events *events,
			     const struct trs_server_sysfs_ops *sysfs_ops)
{
	trs_server_events = events;
	trs_server_sysfs_ops = sysfs_ops;
	trs_login_init();
	return trs_dispatch_init();
}

/**
 * trs_server_sessions_close() - close every path, and wait until its link is closed
 *
 * Context: Process context, after the listener has stopped.
 */
void trs_server_sessions_close(void)
{
	struct trs_server_path *path, *next_path;
	struct trs_server_session *session, *next;

	trs_config_lock();
	list_for_each_entry_safe(path, next_path, &pending, node)
		trs_disconnect_path(path, "trs_server is unloading");
	list_for_each_entry_safe(session, next, &trs_server_sessions, node)
		trs_disconnect_session(session, "trs_server is unloading");
	trs_config_unlock();
	wait_event(path_released, !atomic_read(&nr_open));
	cancel_delayed_work_sync(&periodic_work);
}

/**
 * trs_server_sessions_exit() - wait until every op has been freed, and free the session layer
 *
 * Context: Process context, after trs_server_sessions_close().
 */
void trs_server_sessions_exit(void)
{
	wait_event(path_released, !atomic_read(&nr_allocated));
	rcu_barrier();
	trs_reservations_exit();
	flush_workqueue(trs_recovery_wq);
	trs_dispatch_exit();
}
