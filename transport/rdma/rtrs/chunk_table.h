/* SPDX-License-Identifier: GPL-2.0-or-later */
/* Serializes a retry behind its original request. */
#ifndef TRS_RTRS_CHUNK_TABLE_H
#define TRS_RTRS_CHUNK_TABLE_H

#include "server_types.h"

int trs_chunk_table_join(struct trs_rtrs_server_link *link_state);
void trs_chunk_table_leave(struct trs_rtrs_server_link *link_state);
void trs_chunk_table_put(struct trs_chunk_table *chunk_table);
bool trs_chunk_table_has_session(const uuid_t *session);
bool trs_chunk_table_fail_path(const struct trs_link_name *name);
bool trs_chunk_set_owner(struct trs_rtrs_server_link *link_state, unsigned int chunk);
bool trs_chunk_begin_request(struct trs_rtrs_server_link *link_state, unsigned int chunk);
void trs_chunk_end_request(struct trs_rtrs_server_link *link_state, unsigned int chunk,
			   bool is_completed);

#endif
