/* SPDX-License-Identifier: GPL-2.0-or-later */
#ifndef TRS_CLIENT_KEY_CHANGE_H
#define TRS_CLIENT_KEY_CHANGE_H

#include "types.h"

int trs_session_change_key(struct trs_session *session, const char *name, struct trs_error *error);
void trs_session_get_key_name(struct trs_session *session, char *name);

#endif
