/* SPDX-License-Identifier: GPL-2.0-or-later */
/* TLS 1.3 handshakes with a pre-shared key, which tlshd performs in user space. */
#ifndef TRS_TCP_TLS_H
#define TRS_TCP_TLS_H

#include <linux/net.h>

#include "../link.h"

int trs_tls_check_server(struct trs_error *error);
int trs_tls_connect(struct socket *socket, const struct trs_key *key, struct trs_link *link);
int trs_tls_accept(struct socket *socket, char *key_name, struct trs_error *error);

#endif
