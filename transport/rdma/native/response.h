/* SPDX-License-Identifier: GPL-2.0-or-later */
/* A server's replies. */
#ifndef TRS_NATIVE_RESPONSE_H
#define TRS_NATIVE_RESPONSE_H

#include "types.h"

void trs_free_server_ops(struct trs_native *native, struct list_head *ops);
void trs_queue_reply(struct trs_native *native, struct trs_op *op);
bool trs_replies_fill_message(const struct trs_native *native);
bool trs_are_replies_due(struct trs_native *native);
int trs_admit_reply(struct trs_native *native, struct trs_op *op);
bool trs_describe_reply(struct trs_native *native, struct trs_op *op,
			struct trs_descriptor *descriptor);
void trs_release_fragments(struct trs_native *native, struct list_head *fragments,
			   struct list_head *dropped);
void trs_server_reply(struct trs_op *op);
void trs_server_notify(struct trs_link *link, u32 handle);

#endif
