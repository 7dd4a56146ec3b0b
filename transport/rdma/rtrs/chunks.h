/* SPDX-License-Identifier: GPL-2.0-or-later */
/* A server's link: its handshake and its chunks. */
#ifndef TRS_RTRS_CHUNKS_H
#define TRS_RTRS_CHUNKS_H

#include "server_types.h"

int trs_rtrs_handle_connect_request(struct trs_link *link,
				    const struct trs_connect_request *request);
void trs_rtrs_fill_accept(struct trs_link *link, struct trs_connect_reply *reply);
void trs_rtrs_sync_chunk(struct trs_link *link, unsigned int chunk, bool for_cpu);
void trs_rtrs_advertise_chunks(struct trs_rtrs_queue *queue);
void trs_rtrs_server_link_drained(struct trs_link *link);
void trs_rtrs_server_link_free(struct trs_link *link);

#endif
