/* SPDX-License-Identifier: GPL-2.0-or-later */
#ifndef TRS_BLKDEV_SERVER_CLAIM_H
#define TRS_BLKDEV_SERVER_CLAIM_H

#include <linux/path.h>

#include "types.h"

int trs_claim_file(struct trs_export *export, const struct path *path, struct trs_error *error);
int trs_claim_loop_file(struct trs_export *export, struct trs_error *error);
int trs_claim_for_writing(struct trs_export *export, struct trs_error *error);
void trs_claim_end_writing(struct trs_export *export);
void trs_claim_release(struct trs_export *export);

#endif
