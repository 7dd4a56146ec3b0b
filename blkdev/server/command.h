/* SPDX-License-Identifier: GPL-2.0-or-later */
#ifndef TRS_BLKDEV_SERVER_COMMAND_H
#define TRS_BLKDEV_SERVER_COMMAND_H

#include "types.h"

int trs_run_admin_cmd(struct trs_server_path *path, struct trs_op *op, struct trs_error *error);

#endif
