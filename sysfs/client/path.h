/* SPDX-License-Identifier: GPL-2.0-or-later */
#ifndef TRS_SYSFS_CLIENT_PATH_H
#define TRS_SYSFS_CLIENT_PATH_H

#include "../../multipath/client/path.h"
#include "../common.h"

static inline struct trs_path *to_path(struct kobject *kobj)
{
	return container_of(trs_sysfs_get_object(kobj), struct trs_path, stats);
}

int trs_path_sysfs_add(struct trs_path *path);
void trs_path_sysfs_remove(struct trs_path *path);

#endif
