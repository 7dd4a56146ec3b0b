/* SPDX-License-Identifier: GPL-2.0-or-later */
#ifndef TRS_BLKDEV_SERVER_SERVER_H
#define TRS_BLKDEV_SERVER_SERVER_H

#include "types.h"

int trs_server_start(const struct trs_server_config *config);
void trs_server_stop(void);

#endif
