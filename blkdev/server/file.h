/* SPDX-License-Identifier: GPL-2.0-or-later */
#ifndef TRS_BLKDEV_SERVER_FILE_H
#define TRS_BLKDEV_SERVER_FILE_H

#include "backend.h"

extern const struct trs_backend trs_file_backend;

#endif
