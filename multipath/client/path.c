// SPDX-License-Identifier: GPL-2.0-or-later
/* The path object: its allocation, its memory reservation and its status. */
#include <linux/slab.h>

#include "../../transport/budget.h"
#include "../../transport/registry.h"
#include "path.h"

static void free_path(struct kref *ref)
{
	struct trs_path *path = container_of(ref, struct trs_path, ref);

	free_percpu(path->migrations);
	trs_stats_free(&path->stats);
	kfree(path);
}

/**
 * trs_path_put() - drop a reference
 * @path: the path
 *
 * Context: Any context.
 */
void trs_path_put(struct trs_path *path)
{
	kref_put(&path->ref, free_path);
}

struct trs_path *trs_path_alloc(struct trs_session *session, const struct trs_route *route)
{
	struct trs_path *path = kzalloc(sizeof(*path), GFP_KERNEL);

	if (!path)
		return NULL;
	kref_init(&path->ref);
	path->migrations = alloc_percpu(struct trs_migrations);
	if (trs_stats_init(&path->stats) || !path->migrations) {
		trs_path_put(path);
		return NULL;
	}
	path->session = session;
	path->route = *route;
	path->priority = route->transport == TRS_TRANSPORT_TCP ? TRS_DEFAULT_TCP_PRIORITY :
								 TRS_DEFAULT_RDMA_PRIORITY;
	path->backoff.next_attempt = jiffies;
	uuid_gen(&path->uuid);
	return path;
}

/* Before each attempt. A path that has been up keeps its reservation until it is removed. */
int trs_path_reserve_memory(struct trs_path *path, struct trs_error *error)
{
	struct trs_session *session = path->session;
	size_t bytes = trs_get_link_bytes(&path->route, session->protocol,
					  session->nr_required_queues + session->nr_poll_queues);
	size_t other_bytes = 0;
	struct trs_path *other;
	int err;

	lockdep_assert_held(&session->lock);
	if (path->reserved_bytes)
		return 0;
	list_for_each_entry(other, &session->paths, node)
		other_bytes += other->reserved_bytes;
	err = trs_budget_reserve(bytes, other_bytes ? other_bytes + bytes : 0, false, error);
	if (!err)
		path->reserved_bytes = bytes;
	return err;
}

void trs_path_release_memory(struct trs_path *path)
{
	lockdep_assert_held(&path->session->lock);
	trs_budget_release(path->reserved_bytes);
	path->reserved_bytes = 0;
}

void trs_link_get_load(const struct trs_path_link *plink, unsigned int *requests, u64 *bytes)
{
	unsigned int i;

	*requests = 0;
	*bytes = 0;
	for (i = 0; i < plink->link.nr_conns; i++) {
		*requests += atomic_read(&plink->load[i].requests);
		*bytes += (u64)atomic_read(&plink->load[i].sectors) * TRS_SECTOR;
	}
}

/**
 * trs_path_count_inflight() - count the requests on a path's link
 * @path: the path
 *
 * Context: Process context. Takes session->lock.
 * Return: the count, or 0 if the path has no link.
 */
unsigned int trs_path_count_inflight(struct trs_path *path)
{
	unsigned int requests = 0;
	u64 bytes;

	spin_lock_irq(&path->session->lock);
	if (path->link)
		trs_link_get_load(path->link, &requests, &bytes);
	spin_unlock_irq(&path->session->lock);
	return requests;
}

/**
 * trs_path_get_health() - classify a path for selection and for sysfs
 * @path: the path
 *
 * Context: Any context. Without session->lock the result may be stale.
 * Return: the worst value that applies.
 */
enum trs_health trs_path_get_health(const struct trs_path *path)
{
	if (!trs_path_is_live(path))
		return trs_path_is_enabled(path) ? TRS_DOWN : TRS_STOPPED;
	if (path->heartbeat.unresponsive)
		return TRS_UNRESPONSIVE;
	if (trs_backoff_is_marginal(&path->backoff, jiffies))
		return TRS_MARGINAL;
	return trs_latency_is_slow(&path->latency) ? TRS_SLOW : TRS_OK;
}

/**
 * trs_path_is_standby() - test whether only its priority keeps I/O off a path
 * @path: the path
 *
 * Context: Any context. Without session->lock the result may be stale.
 * Return: true if @path is healthy, and so is one of a higher priority.
 */
bool trs_path_is_standby(const struct trs_path *path)
{
	return trs_path_get_health(path) == TRS_OK &&
	       READ_ONCE(path->priority) < READ_ONCE(path->session->active_priority);
}

/*
 * The typical latency of the best healthy path that @path competes with, or U32_MAX. A path of
 * another transport or priority is expected to differ, and is no reference.
 */
u32 trs_path_get_reference_latency_us(const struct trs_path *path)
{
	struct trs_path *other;
	u32 best_us = U32_MAX;

	lockdep_assert_held(&path->session->lock);
	list_for_each_entry(other, &path->session->paths, node) {
		if (trs_paths_compete(path, other) && trs_path_get_health(other) <= TRS_SLOW)
			best_us = min_not_zero(best_us,
					       trs_latency_get_typical_us(&other->latency));
	}
	return best_us;
}

/* As for a TCP path once its session has fallen back to RTRS, which is permanent. */
bool trs_path_lacks_protocol(const struct trs_path *path)
{
	return !trs_get_link_ops(trs_get_loaded_transport(path->route.transport),
				 READ_ONCE(path->session->protocol));
}

/* The CM resends only after seconds, so one lost packet must not fail a map or an add_path. */
bool trs_path_should_retry(const struct trs_path *path)
{
	return !trs_path_is_live(path) && path->error == -ETIMEDOUT && path->attempts_ended < 3;
}
