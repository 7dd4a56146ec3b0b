/* SPDX-License-Identifier: GPL-2.0-or-later */
#ifndef TRS_DISK_PARTIAL_H
#define TRS_DISK_PARTIAL_H

#include "types.h"

u32 trs_get_smaller_part_len(const struct request *rq, const struct trs_op *op);
void trs_truncate_op(struct request *rq, struct trs_op *op, u32 max_io);
void trs_complete_partial(struct request *rq, const struct trs_op *op);

#endif
