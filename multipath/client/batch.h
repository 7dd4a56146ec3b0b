/* SPDX-License-Identifier: GPL-2.0-or-later */
#ifndef TRS_CLIENT_BATCH_H
#define TRS_CLIENT_BATCH_H

#include "types.h"

void trs_session_submit(struct trs_session *session, unsigned int queue,
			struct trs_request *request, bool last);
void trs_submit_admin_request(struct trs_session *session, struct trs_session_admin_cmd *admin_cmd);
void trs_session_commit(struct trs_session *session, unsigned int queue);
void trs_session_skip_request(struct trs_session *session, unsigned int queue, bool last);
void trs_link_acked(struct trs_link *link, unsigned int conn, bool idle);
void trs_submit_queues_flush(struct trs_session *session);
int trs_submit_queues_create(struct trs_session *session);
void trs_submit_queues_destroy(struct trs_session *session);

#endif
