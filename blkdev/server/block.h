/* SPDX-License-Identifier: GPL-2.0-or-later */
#ifndef TRS_BLKDEV_SERVER_BLOCK_H
#define TRS_BLKDEV_SERVER_BLOCK_H

#include "backend.h"

extern const struct trs_backend trs_block_backend;

#endif
