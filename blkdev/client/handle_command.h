/* SPDX-License-Identifier: GPL-2.0-or-later */
#ifndef TRS_DISK_HANDLE_COMMAND_H
#define TRS_DISK_HANDLE_COMMAND_H

#include "types.h"

struct trs_disk *trs_disk_get_from_bdev(struct block_device *bdev);
void trs_disk_put(struct trs_disk *disk);
int trs_disk_run_handle_command(struct trs_disk *disk, u8 code, const void *request,
				size_t request_size) __must_hold(&disk->handle_command.lock);
void trs_handle_command_init(struct trs_disk *disk);
void trs_handle_command_exit(struct trs_disk *disk);

#endif
