/* SPDX-License-Identifier: GPL-2.0-or-later */
/* Receive buffers. */
#ifndef TRS_NATIVE_RECEIVE_H
#define TRS_NATIVE_RECEIVE_H

#include "types.h"

int trs_receives_start(struct trs_native *native);
void trs_receives_post(struct trs_native *native);
void trs_buffer_recycle(struct trs_native *native, struct trs_buffer *buffer);
bool trs_hold_recv_buffer(struct trs_native *native, struct trs_buffer *buffer,
			  unsigned int ref_count);
void trs_put_recv_buffer(struct trs_native *native, struct trs_buffer *buffer);
void trs_shrink_receive_window(struct trs_native *native);
void trs_receives_drained(struct trs_native *native);

#endif
