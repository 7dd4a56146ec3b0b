/* SPDX-License-Identifier: GPL-2.0-or-later */
#ifndef TRS_CLIENT_STATE_H
#define TRS_CLIENT_STATE_H

#include "types.h"

void trs_session_change_state(struct trs_session *session, enum trs_session_state state);
void trs_path_change_state(struct trs_path *path, enum trs_path_state state);
bool trs_path_change_admin_state(struct trs_path *path, enum trs_path_admin_state state);
void trs_fence_change_state(struct trs_path_link *plink, enum trs_fence_state state);
void trs_session_update_state(struct trs_session *session);
void trs_notify_disks(struct trs_session *session, u32 handle);
void trs_session_kick(struct trs_session *session);

#endif
