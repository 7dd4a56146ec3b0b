/* SPDX-License-Identifier: GPL-2.0-or-later */
#ifndef TRS_BLKDEV_SERVER_PAYLOAD_H
#define TRS_BLKDEV_SERVER_PAYLOAD_H

#include "types.h"

struct trs_payload *trs_payload_get(struct trs_export_queue *queue, struct trs_op *op);
void trs_payload_put(struct trs_export_queue *queue, struct trs_payload *payload);
void trs_payloads_trim(struct trs_export *export, bool all);

#endif
