/* SPDX-License-Identifier: GPL-2.0-or-later */
#ifndef TRS_TCP_SEND_H
#define TRS_TCP_SEND_H

#include "types.h"

bool trs_tcp_send(struct trs_tcp_conn *tcp);

#endif
