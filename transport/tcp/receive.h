/* SPDX-License-Identifier: GPL-2.0-or-later */
#ifndef TRS_TCP_RECEIVE_H
#define TRS_TCP_RECEIVE_H

#include "types.h"

bool trs_tcp_receive(struct trs_tcp_conn *tcp, size_t budget);

#endif
