/* SPDX-License-Identifier: GPL-2.0-or-later */
#ifndef TRS_BLKDEV_SERVER_LABEL_H
#define TRS_BLKDEV_SERVER_LABEL_H

#include "types.h"

int trs_handle_label_cmd(struct trs_op *op, struct trs_error *error);

#endif
