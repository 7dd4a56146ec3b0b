// SPDX-License-Identifier: GPL-2.0-or-later
/*
 * The fence, for a server that has no FENCE command.
 *
 * A probe tries to connect the path of a closed link, between the addresses of an active one. The
 * server rejects it with ECONNRESET while it knows that path, which is until the path's I/O has
 * drained. Only an accept, EEXIST (the addresses are in use) or ENXIO (no such session) shows that
 * the server has dropped the path.
 */
#include <linux/sched/mm.h>
#include <linux/slab.h>

#include "login.h"
#include "probe.h"
#include "session.h"

#define CONNECT_TIMEOUT	(2 * HZ)
#define MIN_PROBE_DELAY	(HZ / 20)
#define MAX_PROBE_DELAY	HZ		/* the server logs each reject */
/* An active link refreshes probe_route well within this time. */
#define ROUTE_LIFETIME	(10 * HZ)

static int handle_accept(struct trs_link *link, const struct trs_connect_reply *reply)
{
	link->params_negotiated = true;
	return trs_link_fail(link, -ECANCELED, "the server accepted a fence probe");
}

static void size_queues(struct trs_conn *conn, struct ib_qp_cap *cap)
{
	cap->max_send_sge = 1;
	cap->max_recv_sge = 1;
}

static const struct trs_rdma_link_ops probe_ops = {
	.fill_request = trs_rtrs_fill_request,
	.handle_accept = handle_accept,
	.size_queues = size_queues,
};

static void link_failed(struct trs_link *link)
{
}

static void link_released(struct trs_link *link)
{
	kfree(link);
}

static const struct trs_link_events events = { .failed = link_failed, .released = link_released };

static bool is_path_closed(const struct trs_rtrs_session *session,
			   const struct trs_link_name *name, const struct trs_route *route)
{
	struct trs_link *link = kzalloc(sizeof(*link), GFP_KERNEL);
	bool is_closed;

	if (!link || trs_link_init(link, 1, &events, NULL)) {
		kfree(link);
		return false;
	}
	link->ops = &probe_ops.link_ops;
	link->name = *name;
	link->must_join = true;
	link->settings = session->probe_settings;
	trs_link_connect(link, route, session->probe_port, CONNECT_TIMEOUT);
	trs_link_close(link);
	trs_link_destroy(link);
	is_closed = link->params_negotiated || link->reject_error == -EEXIST ||
		    link->reject_error == -ENXIO;
	trs_link_put(link);
	return is_closed;
}

/* Returns the unfenced link that is due, if any, and schedules probe_work for the earliest. */
static struct trs_unfenced_link *find_due_link(struct trs_rtrs_session *session)
{
	struct trs_unfenced_link *unfenced_link, *first = NULL;

	lockdep_assert_held(&session->lock);
	if (time_after(jiffies, session->probe_route_activity + ROUTE_LIFETIME))
		return NULL;
	list_for_each_entry(unfenced_link, &session->unfenced_links, node) {
		if (!first || time_before(unfenced_link->probe_at, first->probe_at))
			first = unfenced_link;
	}
	if (first)
		queue_delayed_work(trs_recovery_wq, &session->probe_work,
				   max_t(long, first->probe_at - jiffies, 0));
	return first && time_after_eq(jiffies, first->probe_at) ? first : NULL;
}

/* The only function that removes an unfenced link. */
void trs_rtrs_probe_work(struct work_struct *work)
{
	struct trs_rtrs_session *session = container_of(work, struct trs_rtrs_session,
							probe_work.work);
	/* Reclaim may be waiting for the writes that this releases. */
	unsigned int noreclaim = memalloc_noreclaim_save();
	struct trs_unfenced_link *unfenced_link;
	struct trs_route route;

	spin_lock_bh(&session->lock);
	unfenced_link = find_due_link(session);
	route = session->probe_route;
	spin_unlock_bh(&session->lock);
	if (unfenced_link && is_path_closed(session, &unfenced_link->name, &route)) {
		trs_rtrs_release_unfenced_link(session, unfenced_link);
	} else if (unfenced_link) {
		unfenced_link->probe_delay = clamp_t(unsigned long, 2 * unfenced_link->probe_delay,
						     MIN_PROBE_DELAY, MAX_PROBE_DELAY);
		unfenced_link->probe_at = jiffies + unfenced_link->probe_delay;
	}
	memalloc_noreclaim_restore(noreclaim);
}

/* @link must have been accepted by the session, since a probe of another server proves nothing. */
void trs_rtrs_set_probe_route(struct trs_link *link)
{
	struct trs_rtrs_session *session = link->session_state;
	unsigned long last_activity = READ_ONCE(link->last_activity);

	spin_lock_bh(&session->lock);
	if (!session->probe_port || time_after_eq(last_activity, session->probe_route_activity)) {
		session->probe_route = link->route;
		session->probe_route_activity = last_activity;
		session->probe_port = link->port;
		session->probe_settings = link->settings;
	}
	if (!list_empty(&session->unfenced_links))
		queue_delayed_work(trs_recovery_wq, &session->probe_work, 0);
	spin_unlock_bh(&session->lock);
}
