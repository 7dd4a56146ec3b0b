/* SPDX-License-Identifier: GPL-2.0-or-later */
#ifndef TRS_CLIENT_REQUEST_H
#define TRS_CLIENT_REQUEST_H

#include "types.h"

/* The status of a disk's request that the session has failed. No server can send it. */
#define TRS_TIMED_OUT	(-ETIME)

void trs_end_requests(struct trs_session *session, struct list_head *ops);
void trs_end_unsent_requests(struct trs_session *session, struct list_head *ops);
void trs_send_requests(struct trs_path_link *plink, unsigned int queue, struct list_head *ops);
void trs_send_admin_cmd(struct trs_path_link *plink, struct trs_session_admin_cmd *admin_cmd);
void trs_link_done(struct trs_link *link, unsigned int conn, struct list_head *ops);
int trs_session_poll(struct trs_session *session, unsigned int queue);
void trs_request_abort(struct trs_request *request);
const char *trs_request_format_route(struct trs_request *request, char *text);

#endif
