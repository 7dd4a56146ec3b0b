/* SPDX-License-Identifier: GPL-2.0-or-later */
/* A server's requests. */
#ifndef TRS_NATIVE_SERVER_H
#define TRS_NATIVE_SERVER_H

#include "types.h"

extern const struct trs_role_ops trs_server_role_ops;

void trs_native_start_server(struct trs_native *native);

#endif
