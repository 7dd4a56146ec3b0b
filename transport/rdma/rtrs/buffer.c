// SPDX-License-Identifier: GPL-2.0-or-later
/* Memory that stays mapped for a link's device. */
#include <linux/slab.h>

#include "buffer.h"

int trs_rtrs_buffer_alloc(struct trs_link *link, struct trs_rtrs_buffer *buffer, u32 size,
			  enum dma_data_direction dir)
{
	void *data = kzalloc(size, GFP_KERNEL | __GFP_NOWARN);
	u64 dma;

	if (!data)
		return -ENOMEM;
	dma = ib_dma_map_single(trs_link_device(link), data, size, dir);
	if (ib_dma_mapping_error(trs_link_device(link), dma)) {
		kfree(data);
		return -ENOMEM;
	}
	*buffer = (struct trs_rtrs_buffer) { data, dma, size, dir };
	return 0;
}

void trs_rtrs_buffer_free(struct trs_link *link, struct trs_rtrs_buffer *buffer)
{
	if (!buffer->data)
		return;
	ib_dma_unmap_single(trs_link_device(link), buffer->dma, buffer->size, buffer->dir);
	kfree(buffer->data);
	buffer->data = NULL;
}
