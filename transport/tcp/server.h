/* SPDX-License-Identifier: GPL-2.0-or-later */
#ifndef TRS_TCP_SERVER_H
#define TRS_TCP_SERVER_H

#include "types.h"

int trs_tcp_handle_client_pdu(struct trs_tcp_conn *tcp, const struct trs_pdu *pdu);
void trs_tcp_end_client_pdu(struct trs_tcp_conn *tcp, const struct trs_pdu *pdu);
void trs_tcp_dispatch_requests(struct trs_tcp_conn *tcp);
bool trs_tcp_fetch_write_data(struct trs_op *op);
void trs_tcp_send_response(struct trs_op *op);
void trs_tcp_send_async_event(struct trs_link *link, u32 handle);
void trs_tcp_dequeue_responses(struct trs_tcp_conn *tcp);
void trs_tcp_responses_sent(struct trs_tcp_conn *tcp);
void trs_tcp_release_server_ops(struct trs_tcp_conn *tcp);

#endif
