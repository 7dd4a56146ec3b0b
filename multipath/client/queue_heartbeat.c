// SPDX-License-Identifier: GPL-2.0-or-later
/* The heartbeats of a link's queue pairs, taken together. */
#include "queue_heartbeat.h"

void trs_update_queue_heartbeats(struct trs_path *path, unsigned int elapsed_ms)
{
	struct trs_path_link *plink = path->link;
	unsigned int queue;

	for (queue = 0; queue < plink->link.nr_conns; queue++)
		trs_queue_heartbeat_update(&plink->load[queue].heartbeat, &path->heartbeat,
					   trs_link_get_queue_activity(&plink->link, queue),
					   atomic_read(&plink->load[queue].requests), elapsed_ms);
}

unsigned int trs_find_most_overdue_queue(const struct trs_path_link *plink)
{
	const struct trs_load *load = plink->load;
	unsigned int queue, result = 0;

	for (queue = 1; queue < plink->link.nr_conns; queue++) {
		if (load[queue].heartbeat.overdue_ms > load[result].heartbeat.overdue_ms)
			result = queue;
	}
	return result;
}

unsigned int trs_get_queue_overdue_ms(const struct trs_path_link *plink)
{
	return plink->load[trs_find_most_overdue_queue(plink)].heartbeat.overdue_ms;
}

void trs_ping_silent_queues(struct trs_path_link *plink)
{
	unsigned int queue;

	for (queue = 0; queue < plink->link.nr_conns; queue++) {
		if (!plink->load[queue].heartbeat.ping_due)
			continue;
		plink->load[queue].heartbeat.ping_due = false;
		trs_link_ping_queue(&plink->link, queue);
	}
}
