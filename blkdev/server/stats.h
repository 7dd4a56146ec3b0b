/* SPDX-License-Identifier: GPL-2.0-or-later */
#ifndef TRS_BLKDEV_SERVER_STATS_H
#define TRS_BLKDEV_SERVER_STATS_H

#include <linux/timekeeping.h>

#include "../../multipath/server/dispatch.h"
#include "latency_histogram.h"
#include "types.h"

/* Every member is a u64. Only successful requests have a latency. */
struct trs_io_counters {
	u64 count[TRS_NR_OP_COUNTERS];
	u64 latency_sum_ns;
	u64 latency_buckets[TRS_NR_LATENCY_BUCKETS];
	u64 inflight;		/* ops that reference the client; under that CPU's queue lock */
};

/* A host's session, as a user of one export. It outlives its handles, and so reconnects. */
struct trs_client_stats {
	struct trs_io_counters __percpu *counters;
	struct trs_export *export;
	unsigned int number;		/* names its sysfs node */
	void *sysfs_node;
	uuid_t host_id;
	char sessname[TRS_NAME_SIZE];
	unsigned int throttled_count;	/* waiting ops; under the export's throttle.lock */

	/* Under the config lock. */
	unsigned int handle_count;
	unsigned long rcu_cookie;	/* from the end of its last handle */

	/* Under the export's stats->lock. */
	struct list_head node;
	char hostname[TRS_HOSTNAME_SIZE];
	struct trs_io_counters baseline;
};

struct trs_export_stats {
	const struct trs_server_config *server;
	void *sysfs_node;
	void *clients_sysfs_node;
	unsigned int last_client_number;	/* under the config lock */

	/* Protects all below. clients changes under it and the config lock together. */
	struct mutex lock;
	struct list_head clients;	/* those without a handle are in the order of their end */
	struct trs_io_counters evicted;	/* the sum of the clients that were freed */
	struct trs_io_counters baseline;
};

int trs_stats_create(struct trs_export *export, const struct trs_server_config *server);
void trs_stats_remove_client_nodes(struct trs_export *export);
void trs_stats_destroy(struct trs_export *export);
int trs_stats_attach_handle(struct trs_handle *handle);
void trs_stats_detach_handle(struct trs_handle *handle);

void trs_export_read_counters(struct trs_export *export, bool since_reset,
			      struct trs_io_counters *result);
void trs_export_reset_counters(struct trs_export *export);
void trs_client_read_counters(struct trs_client_stats *client, bool since_reset,
			      struct trs_io_counters *result);
void trs_client_get_hostname(struct trs_client_stats *client, char *hostname);

/*
 * Ops that arrive before the worker runs, and in the same tick, share one clock read. Each is
 * therefore timed from the arrival of its batch.
 */
static inline void trs_stats_start_io(struct trs_export_queue *queue, struct trs_io *io,
				      struct trs_client_stats *client)
{
	lockdep_assert_held(&queue->lock);
	if (list_empty(&queue->pending) || !queue->arrival_ns ||
	    time_after(jiffies, queue->arrival_jiffies)) {
		queue->arrival_ns = ktime_get_ns();
		queue->arrival_jiffies = jiffies;
	}
	io->arrival_ns = queue->arrival_ns;
	io->client_stats = client;
	per_cpu_ptr(client->counters, queue->cpu)->inflight++;
}

/* The client may be freed after this. */
static inline void trs_stats_free_io(struct trs_export_queue *queue, struct trs_io *io)
{
	u64 *inflight = &per_cpu_ptr(io->client_stats->counters, queue->cpu)->inflight;

	lockdep_assert_held(&queue->lock);
	WRITE_ONCE(*inflight, *inflight - 1);
}

/* Counts an op that trs_stats_start_io() has seen, and sends its response. */
static inline void trs_io_reply(struct trs_op *op, int status)
{
	struct trs_io_counters __percpu *counters = to_io(op)->client_stats->counters;

	op->status = status;
	trs_count_op(counters->count, op);
	if (likely(!status)) {
		u64 latency_ns = ktime_get_ns() - to_io(op)->arrival_ns;

		this_cpu_add(counters->latency_sum_ns, latency_ns);
		this_cpu_inc(counters->latency_buckets[trs_get_latency_bucket(latency_ns)]);
	}
	trs_send_reply(op, status);
}

#endif
