/* SPDX-License-Identifier: GPL-2.0-or-later */
#ifndef TRS_BLKDEV_SERVER_FILE_IO_H
#define TRS_BLKDEV_SERVER_FILE_IO_H

#include "file_types.h"
#include "types.h"

void trs_file_submit(struct trs_export *export, struct trs_op *op);
int trs_file_flush(struct trs_export *export);
int trs_file_io_init(struct trs_export *export);
void trs_file_io_exit(struct trs_export *export);
int trs_file_workqueues_init(void);
void trs_file_workqueues_exit(void);

#endif
