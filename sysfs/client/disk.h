/* SPDX-License-Identifier: GPL-2.0-or-later */
#ifndef TRS_SYSFS_CLIENT_DISK_H
#define TRS_SYSFS_CLIENT_DISK_H

#include "../../blkdev/client/disk.h"
#include "../common.h"

const char *trs_parse_disk_timeout(const char *value, void *field);
int trs_disk_sysfs_add(struct trs_disk *disk);
void trs_disk_sysfs_remove(struct trs_disk *disk);

#endif
