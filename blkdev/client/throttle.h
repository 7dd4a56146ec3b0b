/* SPDX-License-Identifier: GPL-2.0-or-later */
#ifndef TRS_DISK_THROTTLE_H
#define TRS_DISK_THROTTLE_H

#include "types.h"

bool trs_disk_throttle_op(struct trs_disk *disk, struct trs_op *op, bool is_retry);
void trs_disk_dequeue_throttled_ops(struct trs_disk *disk, bool dequeue_all, struct list_head *ops);
void trs_disk_back_off(struct trs_disk *disk);
void trs_disk_set_limits(struct trs_disk *disk, const struct trs_wire_limits *wire_limits);
struct trs_rate_limits trs_disk_get_limits(struct trs_disk *disk);

#endif
