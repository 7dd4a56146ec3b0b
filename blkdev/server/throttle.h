/* SPDX-License-Identifier: GPL-2.0-or-later */
#ifndef TRS_BLKDEV_SERVER_THROTTLE_H
#define TRS_BLKDEV_SERVER_THROTTLE_H

#include "types.h"

void trs_export_throttle_init(struct trs_export *export, const struct trs_rate_limits *limits);
int trs_export_throttle_op(struct trs_export *export, struct trs_op *op);
void trs_export_release_stale_ops(struct trs_export *export);
struct trs_rate_limits trs_export_get_limits(struct trs_export *export);
void trs_export_apply_limits(struct trs_export *export, const struct trs_rate_limits *limits);

#endif
