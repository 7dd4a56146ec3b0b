// SPDX-License-Identifier: GPL-2.0-or-later
/*
 * The I/O counters of an export's clients. An I/O updates only its client's counters, on one CPU;
 * an export's counters are their sum. A reset only moves a baseline, so the totals stay.
 */
#include <linux/slab.h>

#include "../../multipath/server/lock.h"
#include "stats.h"

/* Enough for every writer of a shared export to be disconnected. */
#define MAX_DISCONNECTED_CLIENTS	64

int trs_stats_create(struct trs_export *export, const struct trs_server_config *server)
{
	export->stats = kzalloc(sizeof(*export->stats), GFP_KERNEL);
	if (!export->stats)
		return -ENOMEM;
	export->stats->server = server;
	mutex_init(&export->stats->lock);
	INIT_LIST_HEAD(&export->stats->clients);
	return 0;
}

static void free_client(struct trs_client_stats *client)
{
	free_percpu(client->counters);
	kfree(client);
}

/* For an export that is no longer active, and so gets no new client. */
void trs_stats_remove_client_nodes(struct trs_export *export)
{
	struct trs_client_stats *client;

	trs_config_lock();
	list_for_each_entry(client, &export->stats->clients, node)
		export->stats->server->client_removed(client);
	trs_config_unlock();
}

/* For an export with no sysfs node and no op. */
void trs_stats_destroy(struct trs_export *export)
{
	struct trs_client_stats *client, *next;

	if (!export->stats)
		return;
	list_for_each_entry_safe(client, next, &export->stats->clients, node)
		free_client(client);
	kfree(export->stats);
}

/* @factor is 1 or -1. */
static void add_counters(struct trs_io_counters *sum, const struct trs_io_counters *addend,
			 int factor)
{
	unsigned int index;

	for (index = 0; index < sizeof(*sum) / sizeof(u64); index++)
		((u64 *)sum)[index] += factor * READ_ONCE(((const u64 *)addend)[index]);
}

static void add_client_totals(struct trs_io_counters *sum, const struct trs_client_stats *client)
{
	int cpu;

	for_each_possible_cpu(cpu)
		add_counters(sum, per_cpu_ptr(client->counters, cpu), 1);
}

/* For a client with no handle. An op that found the last handle is counted after a grace period. */
static bool has_ops(const struct trs_client_stats *client)
{
	struct trs_io_counters totals = { };

	if (!poll_state_synchronize_rcu(client->rcu_cookie))
		return true;
	add_client_totals(&totals, client);
	return totals.inflight;
}

static void evict_client(struct trs_export_stats *stats, struct trs_client_stats *client)
{
	stats->server->client_removed(client);
	mutex_lock(&stats->lock);
	add_client_totals(&stats->evicted, client);
	list_del(&client->node);
	mutex_unlock(&stats->lock);
	free_client(client);
}

static void evict_oldest_clients(struct trs_export_stats *stats)
{
	struct trs_client_stats *client, *previous;
	unsigned int disconnected_count = 0;

	list_for_each_entry_safe_reverse(client, previous, &stats->clients, node) {
		if (!client->handle_count && ++disconnected_count > MAX_DISCONNECTED_CLIENTS &&
		    !has_ops(client))
			evict_client(stats, client);
	}
}

static struct trs_client_stats *create_client(struct trs_export *export,
					      const struct trs_login_request *login)
{
	struct trs_client_stats *client = kzalloc(sizeof(*client), GFP_KERNEL);
	struct trs_export_stats *stats = export->stats;

	if (!client)
		return NULL;
	client->export = export;
	client->number = ++stats->last_client_number;
	client->host_id = login->host_id;
	strscpy(client->sessname, login->sessname, sizeof(client->sessname));
	strscpy(client->hostname, login->hostname, sizeof(client->hostname));
	client->counters = alloc_percpu(struct trs_io_counters);
	if (!client->counters || stats->server->client_added(client)) {
		free_client(client);
		return NULL;
	}
	evict_oldest_clients(stats);
	mutex_lock(&stats->lock);
	list_add_tail(&client->node, &stats->clients);
	mutex_unlock(&stats->lock);
	return client;
}

static struct trs_client_stats *find_client(struct trs_export *export,
					    const struct trs_login_request *login)
{
	struct trs_client_stats *client;

	list_for_each_entry(client, &export->stats->clients, node) {
		if (uuid_equal(&client->host_id, &login->host_id) &&
		    !strcmp(client->sessname, login->sessname))
			return client;
	}
	return NULL;
}

/* Sets handle->client_stats, before the handle is published. Returns 0 or -ENOMEM. */
int trs_stats_attach_handle(struct trs_handle *handle)
{
	const struct trs_login_request *login = &handle->session->login;
	struct trs_export *export = handle->export;
	struct trs_client_stats *client;

	trs_assert_config_locked();
	client = find_client(export, login) ?: create_client(export, login);
	if (!client)
		return -ENOMEM;
	mutex_lock(&export->stats->lock);
	strscpy(client->hostname, login->hostname, sizeof(client->hostname));
	mutex_unlock(&export->stats->lock);
	WRITE_ONCE(client->handle_count, client->handle_count + 1);
	handle->client_stats = client;
	return 0;
}

/* For a handle that no lookup finds any more. */
void trs_stats_detach_handle(struct trs_handle *handle)
{
	struct trs_export_stats *stats = handle->export->stats;
	struct trs_client_stats *client = handle->client_stats;

	trs_assert_config_locked();
	WRITE_ONCE(client->handle_count, client->handle_count - 1);
	client->rcu_cookie = start_poll_synchronize_rcu();
	mutex_lock(&stats->lock);
	list_move_tail(&client->node, &stats->clients);
	mutex_unlock(&stats->lock);
}

/**
 * trs_export_read_counters() - sum the counters of an export's present and former clients
 * @export: an export that is in sysfs
 * @since_reset: subtract the values at the last reset
 * @result: receives the sum
 *
 * Context: Process context.
 */
void trs_export_read_counters(struct trs_export *export, bool since_reset,
			      struct trs_io_counters *result)
{
	struct trs_export_stats *stats = export->stats;
	struct trs_client_stats *client;

	mutex_lock(&stats->lock);
	*result = stats->evicted;
	list_for_each_entry(client, &stats->clients, node)
		add_client_totals(result, client);
	if (since_reset)
		add_counters(result, &stats->baseline, -1);
	mutex_unlock(&stats->lock);
}

/**
 * trs_export_reset_counters() - move the baselines of an export and of its clients
 * @export: an export that is in sysfs
 *
 * Context: Process context.
 */
void trs_export_reset_counters(struct trs_export *export)
{
	struct trs_export_stats *stats = export->stats;
	struct trs_client_stats *client;

	mutex_lock(&stats->lock);
	stats->baseline = stats->evicted;
	list_for_each_entry(client, &stats->clients, node) {
		client->baseline = (struct trs_io_counters) { };
		add_client_totals(&client->baseline, client);
		client->baseline.inflight = 0;
		add_counters(&stats->baseline, &client->baseline, 1);
	}
	mutex_unlock(&stats->lock);
}

/**
 * trs_client_read_counters() - read the counters of one client of an export
 * @client: a client that is in sysfs
 * @since_reset: subtract the values at the last reset
 * @result: receives the counters
 *
 * Context: Process context. Does not take the config lock.
 */
void trs_client_read_counters(struct trs_client_stats *client, bool since_reset,
			      struct trs_io_counters *result)
{
	*result = (struct trs_io_counters) { };
	mutex_lock(&client->export->stats->lock);
	add_client_totals(result, client);
	if (since_reset)
		add_counters(result, &client->baseline, -1);
	mutex_unlock(&client->export->stats->lock);
}

/**
 * trs_client_get_hostname() - copy the host name of a client's latest session
 * @client: a client that is in sysfs
 * @hostname: a buffer of %TRS_HOSTNAME_SIZE bytes
 *
 * Context: Process context. Does not take the config lock.
 */
void trs_client_get_hostname(struct trs_client_stats *client, char *hostname)
{
	mutex_lock(&client->export->stats->lock);
	strscpy(hostname, client->hostname, TRS_HOSTNAME_SIZE);
	mutex_unlock(&client->export->stats->lock);
}
