/* SPDX-License-Identifier: GPL-2.0-or-later */
#ifndef TRS_MULTIPATH_SERVER_LOGIN_H
#define TRS_MULTIPATH_SERVER_LOGIN_H

#include "types.h"

void trs_login_init(void);
int trs_handle_login(struct trs_server_path *path, struct trs_op *op, struct trs_error *error);

#endif
