/* SPDX-License-Identifier: GPL-2.0-or-later */
#ifndef TRS_DISK_LIMITS_H
#define TRS_DISK_LIMITS_H

#include "types.h"

void trs_disk_limits_init(struct trs_disk *disk);
struct gendisk *trs_disk_alloc_gendisk(struct trs_disk *disk);
void trs_disk_update_read_only(struct trs_disk *disk);
void trs_disk_update_gendisk(struct trs_disk *disk, const struct trs_disk_info *new_info);

#endif
