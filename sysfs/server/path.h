/* SPDX-License-Identifier: GPL-2.0-or-later */
#ifndef TRS_SYSFS_SERVER_PATH_H
#define TRS_SYSFS_SERVER_PATH_H

#include "../../multipath/server/types.h"

int trs_server_path_sysfs_add(struct trs_server_path *path);
void trs_server_path_sysfs_remove(struct trs_server_path *path);

#endif
