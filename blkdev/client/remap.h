/* SPDX-License-Identifier: GPL-2.0-or-later */
#ifndef TRS_DISK_REMAP_H
#define TRS_DISK_REMAP_H

#include "types.h"

int trs_disk_open_export(struct trs_disk *disk, struct trs_error *error);
int trs_remap(struct trs_disk *disk, struct trs_error *error);

#endif
