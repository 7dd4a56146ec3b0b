/* SPDX-License-Identifier: GPL-2.0-or-later */
#ifndef TRS_DISK_QUEUE_H
#define TRS_DISK_QUEUE_H

#include "types.h"

void trs_queue_init(struct trs_disk *disk);
int trs_tags_alloc(struct trs_disk *disk);
void trs_disk_complete(struct list_head *ops);
blk_status_t trs_queue_check_ready(struct trs_disk *disk);
void trs_queue_restart(struct trs_disk *disk);
void trs_queue_drain(struct trs_disk *disk);

#endif
