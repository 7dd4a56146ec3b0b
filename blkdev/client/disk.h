/* SPDX-License-Identifier: GPL-2.0-or-later */
#ifndef TRS_DISK_H
#define TRS_DISK_H

#include "types.h"

int trs_map(const struct trs_map_config *config, const struct trs_disk_sysfs_ops *sysfs_ops,
	    struct trs_error *error);
int trs_unmap_begin(struct trs_disk *disk, bool force, struct trs_error *error);
int trs_unmap_finish(struct trs_disk *disk, bool force, struct trs_error *error);
void trs_unmap_all(void);

#endif
