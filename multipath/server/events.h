/* SPDX-License-Identifier: GPL-2.0-or-later */
#ifndef TRS_MULTIPATH_SERVER_EVENTS_H
#define TRS_MULTIPATH_SERVER_EVENTS_H

#include "types.h"

void trs_server_emit_path_up(const struct trs_server_path *path);
void trs_server_emit_path_down(const struct trs_server_path *path);
void trs_server_emit_no_path(const struct trs_server_session *session);
void trs_server_emit_lost_paths(const struct trs_server_session *session);

#endif
