/* SPDX-License-Identifier: GPL-2.0-or-later */
#ifndef TRS_TCP_CONN_H
#define TRS_TCP_CONN_H

#include "types.h"

struct trs_tcp_conn *trs_tcp_conn_create(struct trs_link *link, unsigned int index);
void trs_tcp_conn_start(struct trs_tcp_conn *tcp, struct socket *socket);
bool trs_tcp_send_requests(struct trs_conn *conn, struct list_head *ops);
void trs_tcp_conn_close(struct trs_tcp_conn *tcp);

#endif
