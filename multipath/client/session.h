/* SPDX-License-Identifier: GPL-2.0-or-later */
/* A session's lifecycle and settings, with the other headers that a disk needs. */
#ifndef TRS_CLIENT_SESSION_H
#define TRS_CLIENT_SESSION_H

#include "admin.h"
#include "batch.h"
#include "request.h"
#include "state.h"
#include "timeout.h"

void trs_sessions_init(void);
int trs_session_apply_config(struct trs_session *session, const struct trs_session_config *config,
			     struct trs_error *error);
struct trs_session *trs_session_open(const struct trs_session_config *config,
				     const struct trs_session_events *events,
				     struct trs_error *error);
bool trs_session_hold(struct trs_session *session);
void trs_session_release(struct trs_session *session);
int trs_session_wait_for_paths(struct trs_session *session, struct trs_error *error);
void trs_session_add_disk(struct trs_session *session, struct trs_session_disk *session_disk);
void trs_session_remove_disk(struct trs_session *session, struct trs_session_disk *session_disk);
void trs_session_set_policy(struct trs_session *session, enum trs_policy policy);
u32 trs_session_alloc_handle(struct trs_session *session);

#endif
