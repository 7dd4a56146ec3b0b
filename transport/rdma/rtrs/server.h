/* SPDX-License-Identifier: GPL-2.0-or-later */
/* A server's requests and their responses. */
#ifndef TRS_RTRS_SERVER_H
#define TRS_RTRS_SERVER_H

#include "server_types.h"

extern const struct trs_rtrs_role_ops trs_rtrs_server_role_ops;

bool trs_rtrs_fetch(struct trs_op *op);
void trs_rtrs_reply(struct trs_op *op);

#endif
