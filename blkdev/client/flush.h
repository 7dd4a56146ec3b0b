/* SPDX-License-Identifier: GPL-2.0-or-later */
#ifndef TRS_DISK_FLUSH_H
#define TRS_DISK_FLUSH_H

#include "types.h"

void trs_disk_flush_init(struct trs_disk *disk);
int trs_disk_flush_for_unmap(struct trs_disk *disk, struct trs_error *error);

#endif
