/* SPDX-License-Identifier: GPL-2.0-or-later */
#ifndef TRS_BLKDEV_SERVER_ACCESS_MODE_H
#define TRS_BLKDEV_SERVER_ACCESS_MODE_H

#include "types.h"

int trs_check_writable(const struct trs_export *export, __le64 epoch, struct trs_error *error);
int trs_set_handle_access(struct trs_op *op, struct trs_error *error);
int trs_change_read_only(struct trs_export *export, bool is_read_only, struct trs_error *error);
int trs_change_shared(struct trs_export *export, bool is_shared, struct trs_error *error);

#endif
