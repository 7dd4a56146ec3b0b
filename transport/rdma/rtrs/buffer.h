/* SPDX-License-Identifier: GPL-2.0-or-later */
/* Memory that stays mapped for a link's device. */
#ifndef TRS_RTRS_BUFFER_H
#define TRS_RTRS_BUFFER_H

#include "types.h"

int trs_rtrs_buffer_alloc(struct trs_link *link, struct trs_rtrs_buffer *buffer, u32 size,
			  enum dma_data_direction dir);
void trs_rtrs_buffer_free(struct trs_link *link, struct trs_rtrs_buffer *buffer);

#endif
