/* SPDX-License-Identifier: GPL-2.0-or-later */
/* A client's queue pair. */
#ifndef TRS_RTRS_CLIENT_H
#define TRS_RTRS_CLIENT_H

#include "client_types.h"

extern const struct trs_rtrs_role_ops trs_rtrs_client_role_ops;

bool trs_rtrs_send(struct trs_conn *conn, struct list_head *ops);

#endif
