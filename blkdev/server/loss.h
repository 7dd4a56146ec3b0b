/* SPDX-License-Identifier: GPL-2.0-or-later */
#ifndef TRS_BLKDEV_SERVER_LOSS_H
#define TRS_BLKDEV_SERVER_LOSS_H

#include "../metadata_format.h"

void trs_count_previous_stop(struct trs_export_metadata *metadata);
void trs_update_unflushed_epoch(const struct trs_export_metadata *previous,
				struct trs_export_metadata *next);

#endif
