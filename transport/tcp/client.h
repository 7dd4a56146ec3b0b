/* SPDX-License-Identifier: GPL-2.0-or-later */
#ifndef TRS_TCP_CLIENT_H
#define TRS_TCP_CLIENT_H

#include "types.h"

void trs_tcp_dequeue_requests(struct trs_tcp_conn *tcp);
void trs_tcp_requests_sent(struct trs_tcp_conn *tcp);
int trs_tcp_handle_server_pdu(struct trs_tcp_conn *tcp, const struct trs_pdu *pdu);
void trs_tcp_complete_responses(struct trs_tcp_conn *tcp);
void trs_tcp_return_requests(struct trs_tcp_conn *tcp);

#endif
