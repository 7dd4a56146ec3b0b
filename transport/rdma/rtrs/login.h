/* SPDX-License-Identifier: GPL-2.0-or-later */
/* A client's link: its handshake, its login and its memory. */
#ifndef TRS_RTRS_LOGIN_H
#define TRS_RTRS_LOGIN_H

#include "client_types.h"

void trs_rtrs_fill_request(struct trs_link *link, struct trs_connect_request *request);
int trs_rtrs_handle_accept(struct trs_link *link, const struct trs_connect_reply *reply);
int trs_rtrs_client_link_start(struct trs_rtrs_queue *queue);
void trs_rtrs_client_link_drained(struct trs_link *link);
void trs_rtrs_client_link_free(struct trs_link *link);
int trs_rtrs_send_login(struct trs_rtrs_queue *queue, struct trs_op *op);
const char *trs_rtrs_handle_info_response(struct trs_rtrs_queue *queue, u32 len);

#endif
