/* SPDX-License-Identifier: GPL-2.0-or-later */
#ifndef TRS_MULTIPATH_SERVER_FENCE_H
#define TRS_MULTIPATH_SERVER_FENCE_H

#include "types.h"

void trs_fence_path(struct trs_server_path *path);
int trs_handle_fence(struct trs_server_path *path, const struct trs_fence *fence);

#endif
