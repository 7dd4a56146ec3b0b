/* SPDX-License-Identifier: GPL-2.0-or-later */
/* A queue pair, on both ends and in any protocol. */
#ifndef TRS_RDMA_CONN_H
#define TRS_RDMA_CONN_H

#include "types.h"

struct trs_conn *trs_rdma_conn_alloc(struct trs_link *link, unsigned int index);
int trs_conn_create_qp(struct trs_conn *conn);
int trs_conn_activate_qp(struct trs_conn *conn, const struct rdma_conn_param *accept_param);
int trs_conn_accept(struct trs_conn *conn, struct rdma_conn_param *param);
int trs_conn_poll(struct trs_conn *conn);
void trs_conn_event(struct trs_conn *conn, const struct rdma_cm_event *event);
void trs_conn_failed(struct trs_conn *conn, const char *operation, const struct ib_wc *wc);

#endif
