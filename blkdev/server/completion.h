/* SPDX-License-Identifier: GPL-2.0-or-later */
#ifndef TRS_BLKDEV_SERVER_COMPLETION_H
#define TRS_BLKDEV_SERVER_COMPLETION_H

#include "types.h"

void trs_complete_op(struct trs_op *op, int status);
void trs_reject_op(struct trs_op *op, int status);

#endif
