/* SPDX-License-Identifier: GPL-2.0-or-later */
#ifndef TRS_BLKDEV_SERVER_DISCOVERY_H
#define TRS_BLKDEV_SERVER_DISCOVERY_H

#include "types.h"

int trs_handle_list(struct trs_server_path *path, struct trs_admin_cmd *admin_cmd);

#endif
