/* SPDX-License-Identifier: GPL-2.0-or-later */
/* A client's requests and their replies. */
#ifndef TRS_NATIVE_CLIENT_H
#define TRS_NATIVE_CLIENT_H

#include "types.h"

extern const struct trs_role_ops trs_client_role_ops;

int trs_native_start_client(struct trs_native *native);
bool trs_client_send(struct trs_conn *conn, struct list_head *ops);

#endif
