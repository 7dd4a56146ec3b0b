/* SPDX-License-Identifier: GPL-2.0-or-later */
#ifndef TRS_MULTIPATH_SERVER_RESERVATION_H
#define TRS_MULTIPATH_SERVER_RESERVATION_H

#include "types.h"

int trs_reservation_create(struct trs_server_path *path, const struct trs_server_session *session,
			   unsigned int nr_conns, struct trs_error *error);
int trs_reservation_join(struct trs_server_path *path, struct trs_error *error);
void trs_reservation_keep(struct trs_server_path *path);
void trs_reservation_put(struct trs_server_path *path);
void trs_reservations_exit(void);

#endif
