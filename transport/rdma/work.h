/* SPDX-License-Identifier: GPL-2.0-or-later */
/* The control verbs of a link's queue pairs, in parallel. */
#ifndef TRS_RDMA_WORK_H
#define TRS_RDMA_WORK_H

#include "types.h"

/*
 * The queue pairs that one link works on at a time, unless a failover waits for them. With a
 * session's 8 concurrent attempts, this fills the backlog of an iWARP listener.
 */
#define TRS_CONN_BATCH	16U

void trs_conn_init_work(struct trs_conn *conn);
void trs_conn_queue_work(struct trs_conn *conn, void (*function)(struct trs_conn *conn));
void trs_conn_flush_work(struct trs_conn *conn);
void trs_run_on_conns(struct trs_link *link, unsigned int first, unsigned int end,
		      void (*function)(struct trs_conn *conn));

#endif
