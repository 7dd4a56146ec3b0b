/* SPDX-License-Identifier: GPL-2.0-or-later */
/* Draining a queue pair. */
#ifndef TRS_RDMA_DRAIN_H
#define TRS_RDMA_DRAIN_H

#include "types.h"

int trs_conn_drain(struct trs_conn *conn);
void trs_conn_disable_completions(struct trs_conn *conn);

#endif
