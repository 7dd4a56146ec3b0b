/* SPDX-License-Identifier: GPL-2.0-or-later */
#ifndef TRS_MULTIPATH_SERVER_SESSION_H
#define TRS_MULTIPATH_SERVER_SESSION_H

#include "types.h"

/* Under the config lock. */
extern struct list_head trs_server_sessions;

struct trs_server_session *trs_find_session(const uuid_t *uuid);
void trs_server_session_put(struct trs_server_session *session);
void trs_set_next_key(struct trs_server_session *session, struct trs_key *key);
void trs_detach_path(struct trs_server_path *path);
void trs_disconnect_path(struct trs_server_path *path, const char *reason);
void trs_disconnect_session(struct trs_server_session *session, const char *reason);
void trs_send_async_event(struct trs_server_session *session, u32 handle);
int trs_join_session(struct trs_server_path *path, struct trs_error *error);

#endif
