/* SPDX-License-Identifier: GPL-2.0-or-later */
#ifndef TRS_BLKDEV_CLIENT_ACCESS_MODE_H
#define TRS_BLKDEV_CLIENT_ACCESS_MODE_H

#include "types.h"

int trs_disk_set_access(struct trs_disk *disk, enum trs_access access, struct trs_error *error);
bool trs_disk_handle_access_response(struct trs_disk *disk);
void trs_disk_abort_access_change(struct trs_disk *disk);

#endif
