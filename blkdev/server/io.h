/* SPDX-License-Identifier: GPL-2.0-or-later */
#ifndef TRS_BLKDEV_SERVER_IO_H
#define TRS_BLKDEV_SERVER_IO_H

#include "types.h"

void trs_io_request(struct trs_server_session *session, struct trs_op *op);
void trs_io_fetched(struct trs_op *op);
void trs_io_free(struct trs_op *op);
int trs_io_init(struct trs_export *export);

#endif
