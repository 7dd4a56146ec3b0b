/* SPDX-License-Identifier: GPL-2.0-or-later */
#ifndef TRS_BLKDEV_SERVER_ADMIN_H
#define TRS_BLKDEV_SERVER_ADMIN_H

#include "types.h"

int trs_export_revoke(struct trs_export *export, const uuid_t *host_id, struct trs_error *error);
int trs_export_readmit(struct trs_export *export, const uuid_t *host_id, struct trs_error *error);
int trs_export_set_read_only(struct trs_export *export, bool is_read_only, struct trs_error *error);
int trs_export_set_shared(struct trs_export *export, bool is_shared, struct trs_error *error);
int trs_export_acknowledge_loss(struct trs_export *export, struct trs_error *error);
int trs_export_clear_reservation(struct trs_export *export, struct trs_error *error);

#endif
