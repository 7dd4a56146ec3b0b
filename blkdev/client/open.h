/* SPDX-License-Identifier: GPL-2.0-or-later */
#ifndef TRS_DISK_OPEN_H
#define TRS_DISK_OPEN_H

#include "types.h"

void trs_disk_open_init(struct trs_disk *disk, const struct trs_map_config *config);
int trs_disk_close_export(struct trs_disk *disk, bool force, struct trs_error *error);

#endif
