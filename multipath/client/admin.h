/* SPDX-License-Identifier: GPL-2.0-or-later */
#ifndef TRS_CLIENT_ADMIN_H
#define TRS_CLIENT_ADMIN_H

#include "types.h"

void trs_dispatch_admin_cmds(struct trs_session *session);
void trs_session_submit_admin_cmd(struct trs_session *session,
				  struct trs_session_admin_cmd *admin_cmd);
void trs_session_cancel_admin_cmd(struct trs_session *session,
				  struct trs_session_admin_cmd *admin_cmd);
int trs_session_execute_admin_cmd(struct trs_session *session, u8 code, u16 feature,
				  struct trs_admin_cmd *payload, struct trs_error *error);
int trs_session_async_close(struct trs_session *session, u32 handle, const struct trs_open *open,
			    unsigned long timeout, struct trs_error *error);

#endif
