/* SPDX-License-Identifier: GPL-2.0-or-later */
#ifndef TRS_MULTIPATH_SERVER_STATE_H
#define TRS_MULTIPATH_SERVER_STATE_H

#include "types.h"

bool trs_server_path_set_state(struct trs_server_path *path, enum trs_server_path_state state);

static inline bool trs_server_path_is_live(const struct trs_server_path *path)
{
	return READ_ONCE(path->state) == TRS_SERVER_PATH_LIVE;
}

#endif
