// SPDX-License-Identifier: GPL-2.0-or-later
/*
 * The control verbs of a link's queue pairs, in parallel.
 *
 * On an adapter they are firmware commands, which can block for a minute. They therefore run on the
 * device's own work queue or in the link's owner, and never in a thread that other devices share.
 */
#include <linux/sched/mm.h>

#include "device.h"
#include "work.h"

static void run_conn_work(struct work_struct *work)
{
	struct trs_rdma_conn *rdma_conn = container_of(work, struct trs_rdma_conn, work);
	bool uses_reserves = rdma_conn->uses_reserves;
	unsigned int noio = memalloc_noio_save();
	unsigned int noreclaim = uses_reserves ? memalloc_noreclaim_save() : 0;

	rdma_conn->work_function(from_rdma_conn(rdma_conn));
	if (uses_reserves)
		memalloc_noreclaim_restore(noreclaim);
	memalloc_noio_restore(noio);
}

void trs_conn_init_work(struct trs_conn *conn)
{
	INIT_WORK(&to_rdma_conn(conn)->work, run_conn_work);
}

/*
 * A connect waits for the server, whose accept may be on the same device. With only a rescuer, it
 * would block that accept and the drain of a failed link, so connects have their own work queue.
 */
static struct workqueue_struct *select_workqueue(const struct trs_link *link)
{
	const struct trs_rdma_link *rdma_link = to_rdma_link(link);

	return rdma_link->connect ? trs_device_get_connect_wq(link) : rdma_link->wq;
}

/* For an idle connection of an attached link. @function avoids reclaim if the caller does. */
void trs_conn_queue_work(struct trs_conn *conn, void (*function)(struct trs_conn *conn))
{
	struct trs_rdma_conn *rdma_conn = to_rdma_conn(conn);

	rdma_conn->work_function = function;
	rdma_conn->uses_reserves = current->flags & PF_MEMALLOC;
	queue_work(select_workqueue(conn->link), &rdma_conn->work);
}

void trs_conn_flush_work(struct trs_conn *conn)
{
	flush_work(&to_rdma_conn(conn)->work);
}

/* Calls @function for the connections from @first to before @end that exist, and waits for all. */
void trs_run_on_conns(struct trs_link *link, unsigned int first, unsigned int end,
		      void (*function)(struct trs_conn *conn))
{
	unsigned int i;

	for (i = first; i < end; i++) {
		if (!link->conns[i])
			continue;
		/* A link with no device has no queue pair. */
		if (i == end - 1 || !to_rdma_link(link)->wq)
			function(link->conns[i]);
		else
			trs_conn_queue_work(link->conns[i], function);
	}
	for (i = first; i < end; i++) {
		if (link->conns[i])
			trs_conn_flush_work(link->conns[i]);
	}
}
