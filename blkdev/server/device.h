/* SPDX-License-Identifier: GPL-2.0-or-later */
#ifndef TRS_BLKDEV_SERVER_DEVICE_H
#define TRS_BLKDEV_SERVER_DEVICE_H

#include "types.h"

int trs_device_open(struct trs_export *export, struct trs_error *error);
int trs_device_set_writable(struct trs_export *export, bool is_writable, struct trs_error *error);
void trs_device_close(struct trs_export *export);
void trs_export_describe(const struct trs_handle *handle, struct trs_disk_info *info);
void trs_device_rescan(struct trs_export *export);

#endif
