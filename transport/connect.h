/* SPDX-License-Identifier: GPL-2.0-or-later */
#ifndef TRS_CONNECT_H
#define TRS_CONNECT_H

#include "handshake.h"
#include "link_types.h"

/* For the connections after the first: the server has responded, so a delay is not a loss. */
#define TRS_NEXT_CONN_TIMEOUT	(10 * HZ)

struct trs_connect_request trs_make_connect_request(const struct trs_link *link,
						    unsigned int index);
int trs_link_handle_native_accept(struct trs_link *link, const struct trs_connect_reply *reply);
int trs_link_handle_reject(struct trs_link *link, int err, const char *access_hint);

#endif
