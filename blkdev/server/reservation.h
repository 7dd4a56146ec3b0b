/* SPDX-License-Identifier: GPL-2.0-or-later */
#ifndef TRS_BLKDEV_SERVER_RESERVATION_H
#define TRS_BLKDEV_SERVER_RESERVATION_H

#include "types.h"

int trs_handle_reservation_cmd(struct trs_op *op, struct trs_error *error);
void trs_reservation_apply_change(struct trs_export *export, u8 action, const uuid_t *host_id);

#endif
