/* SPDX-License-Identifier: GPL-2.0-or-later */
#ifndef TRS_SYSFS_CLIENT_SESSION_H
#define TRS_SYSFS_CLIENT_SESSION_H

#include "../../multipath/client/session.h"
#include "../common.h"

extern struct class trs_client_class;

const char *trs_parse_path(const char *text, struct trs_route *route);
int trs_parse_number(const char *text, int min_value, int max_value, int *value,
		     struct trs_error *error);
int trs_session_sysfs_add(struct trs_session *session);
void trs_session_sysfs_remove(struct trs_session *session);

#endif
