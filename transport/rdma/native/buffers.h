/* SPDX-License-Identifier: GPL-2.0-or-later */
/* Message buffers. */
#ifndef TRS_NATIVE_BUFFERS_H
#define TRS_NATIVE_BUFFERS_H

#include "types.h"

int trs_buffers_init(void);
void trs_buffers_exit(void);
void trs_buffers_trim(void);
u32 trs_get_message_size(void);
struct trs_buffer *trs_buffer_alloc(struct trs_native *native, enum dma_data_direction dir,
				    gfp_t gfp);
void trs_buffer_unmap(struct trs_native *native, struct trs_buffer *buffer,
		      enum dma_data_direction dir);
void trs_buffer_free(struct trs_native *native, struct trs_buffer *buffer);

#endif
