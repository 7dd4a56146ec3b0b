/* SPDX-License-Identifier: GPL-2.0-or-later */
#ifndef TRS_TCP_LISTEN_H
#define TRS_TCP_LISTEN_H

#include <linux/types.h>

struct trs_listen_addresses;

int trs_tcp_start_listener(u16 port, const struct trs_listen_addresses *addresses);
void trs_tcp_stop_listener(void);

#endif
