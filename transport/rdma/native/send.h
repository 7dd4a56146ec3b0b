/* SPDX-License-Identifier: GPL-2.0-or-later */
/* Scheduling and completion of sends. */
#ifndef TRS_NATIVE_SEND_H
#define TRS_NATIVE_SEND_H

#include "types.h"

int trs_sends_start(struct trs_native *native);
void trs_sends_drained(struct trs_native *native, struct list_head *ops);
void trs_post_send(struct trs_native *native, struct ib_send_wr *first, unsigned int nr_wrs);
void trs_flush_send_queue(struct trs_native *native);

static inline bool trs_is_send_queue_idle(const struct trs_native *native)
{
	return native->nr_acked == native->nr_sent && list_empty(&native->queue);
}

#endif
