/* SPDX-License-Identifier: GPL-2.0-or-later */
#ifndef TRS_BLKDEV_SERVER_HANDLE_COMMAND_H
#define TRS_BLKDEV_SERVER_HANDLE_COMMAND_H

#include "types.h"

struct trs_export *trs_op_get_export(struct trs_op *op);
int trs_op_find_handle(struct trs_op *op, struct trs_export *export, struct trs_handle **handle);

#endif
