/* SPDX-License-Identifier: GPL-2.0-or-later */
#ifndef TRS_BLKDEV_SERVER_BIO_H
#define TRS_BLKDEV_SERVER_BIO_H

#include "types.h"

void trs_complete_write(struct trs_export *export, struct trs_io *io);
void trs_submit_bio(struct trs_export *export, struct trs_op *op);

#endif
