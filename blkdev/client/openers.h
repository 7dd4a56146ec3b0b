/* SPDX-License-Identifier: GPL-2.0-or-later */
#ifndef TRS_DISK_OPENERS_H
#define TRS_DISK_OPENERS_H

#include "types.h"

extern const struct block_device_operations trs_disk_operations;

void trs_disk_drop_clean_pages(struct trs_disk *disk);
bool trs_disk_lock_openers(struct trs_disk *disk, bool allows_readers);
int trs_disk_block_opens(struct trs_disk *disk, int flag, struct trs_error *error);
void trs_disk_reset_openers(struct trs_disk *disk);

#endif
