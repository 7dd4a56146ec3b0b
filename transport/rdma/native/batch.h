/* SPDX-License-Identifier: GPL-2.0-or-later */
/* Encoding of queued ops into one message. */
#ifndef TRS_NATIVE_BATCH_H
#define TRS_NATIVE_BATCH_H

#include "types.h"

u32 trs_op_get_payload_len(const struct trs_op *op, bool is_reply);
void trs_batch_fill(struct trs_native *native);
void trs_batch_encode(struct trs_native *native, struct trs_slot *slot, struct trs_message *msg);

#endif
