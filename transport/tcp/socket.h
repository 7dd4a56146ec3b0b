/* SPDX-License-Identifier: GPL-2.0-or-later */
#ifndef TRS_TCP_SOCKET_H
#define TRS_TCP_SOCKET_H

#include <linux/net.h>

#include "../link_types.h"

/* A connection fails if it can send nothing, or gets no fetched data, for this long. */
#define TRS_TCP_STALL_SECONDS	15

int trs_socket_init(struct socket *socket);
int trs_socket_set_tos(struct socket *socket, int tos);
void trs_socket_get_route(struct socket *socket, bool is_server, struct trs_route *route);
bool trs_socket_get_interface(struct socket *socket, char *name);

int trs_socket_wait(struct socket *socket, __poll_t events, struct trs_link *link,
		    unsigned long deadline);
int trs_socket_send(struct socket *socket, void *data, size_t len);
int trs_socket_receive(struct socket *socket, void *data, size_t len, struct trs_link *link,
		       unsigned long deadline);

void trs_socket_close(struct socket *socket);
void trs_socket_abort(struct socket *socket);

#endif
