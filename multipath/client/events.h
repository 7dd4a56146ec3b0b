/* SPDX-License-Identifier: GPL-2.0-or-later */
#ifndef TRS_CLIENT_EVENTS_H
#define TRS_CLIENT_EVENTS_H

#include "types.h"

void trs_emit_path_event(const struct trs_path *path);
void trs_emit_session_event(struct trs_session *session);

#endif
