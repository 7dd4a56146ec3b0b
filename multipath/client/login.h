/* SPDX-License-Identifier: GPL-2.0-or-later */
#ifndef TRS_CLIENT_LOGIN_H
#define TRS_CLIENT_LOGIN_H

#include "types.h"

int trs_send_login(struct trs_path_link *plink);
bool trs_use_fallback_protocol(struct trs_session *session, const struct trs_link *link);
int trs_check_server(struct trs_path_link *plink, struct trs_error *error);

#endif
