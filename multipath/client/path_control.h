/* SPDX-License-Identifier: GPL-2.0-or-later */
#ifndef TRS_CLIENT_PATH_CONTROL_H
#define TRS_CLIENT_PATH_CONTROL_H

#include "types.h"

struct trs_path *trs_path_create(struct trs_session *session, const struct trs_route *route,
				 struct trs_error *error);
void trs_path_stop(struct trs_path *path);
void trs_path_destroy(struct trs_path *path);
void trs_path_remove(struct trs_path *path);
void trs_path_set_priority(struct trs_path *path, unsigned int priority);
void trs_path_disconnect(struct trs_path *path);
int trs_path_reconnect(struct trs_path *path, struct trs_error *error);
int trs_path_add(struct trs_session *session, const struct trs_route *route,
		 struct trs_error *error);

#endif
