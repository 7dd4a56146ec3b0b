/* SPDX-License-Identifier: GPL-2.0-or-later */
/* The parts of the TCP transport from which violations are built. It always uses digests. */
#ifndef MOCK_TCP_LINK_H
#define MOCK_TCP_LINK_H

#include "native.h"

/* PDUs for one send(). */
struct tcp_output {
	size_t len;
	u8 bytes[2 * BULK_SIZE];
};

/* @src may be nullptr. */
int tcp_connect_socket(const char *src, const char *dst);

struct trs_pdu tcp_make_header(const struct link *link, const struct item *item);
/* @payload has the length that @header implies. With nullptr, only the header is appended. */
void tcp_append_pdu(const struct link *link, struct tcp_output *output, struct trs_pdu header,
		    const void *payload);
void tcp_send_output(struct link *link, const struct tcp_output *output);
void tcp_send_pdu(struct link *link, struct trs_pdu header, const void *payload);

#endif
