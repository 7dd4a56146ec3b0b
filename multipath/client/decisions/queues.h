/* SPDX-License-Identifier: GPL-2.0-or-later */
#ifndef TRS_CLIENT_DECISIONS_QUEUES_H
#define TRS_CLIENT_DECISIONS_QUEUES_H

#include <linux/compiler.h>
#include <linux/types.h>

unsigned int trs_get_max_queues(unsigned int option, unsigned int nr_cpus);
unsigned int trs_get_required_queues(unsigned int option, unsigned int nr_cpus);
unsigned int trs_count_optional_queues(unsigned int nr_queues, unsigned int nr_required,
				       unsigned int nr_paths);

/*
 * The connection of a submit queue. A session has @nr_queues and a link @nr_conns that are not
 * polled, and the same number of polled ones after those. Queues share if the link has fewer.
 */
static inline unsigned int trs_map_queue_to_conn(unsigned int queue, unsigned int nr_queues,
						 unsigned int nr_conns)
{
	if (queue >= nr_queues)
		return queue - nr_queues + nr_conns;
	return likely(queue < nr_conns) ? queue : queue % nr_conns;
}

/* The first submit queue of a connection that has one. The others follow at steps of @nr_conns. */
static inline unsigned int trs_map_conn_to_queue(unsigned int conn, unsigned int nr_queues,
						 unsigned int nr_conns)
{
	return conn >= nr_conns ? conn - nr_conns + nr_queues : conn;
}

#endif
