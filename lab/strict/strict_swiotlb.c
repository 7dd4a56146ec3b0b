// SPDX-License-Identifier: GPL-2.0-or-later
/* Occupies the swiotlb pool, as the I/O of other devices would. */

#include <linux/dma-mapping.h>
#include <linux/sizes.h>

#include "strict_device.h"

#define MAX_MAPPING_SIZE	SZ_64K
#define MIN_MAPPING_SIZE	SZ_2K
#define MAX_MAPPING_COUNT	32768

static DEFINE_MUTEX(occupier_lock);
static struct strict_device *occupier;
static struct page *source_pages;
static unsigned int mapping_count;
static struct {
	dma_addr_t address;
	size_t size;
} mappings[MAX_MAPPING_COUNT];

static size_t unmap_entry(unsigned int index)
{
	size_t size = mappings[index].size;

	if (size)
		dma_unmap_page(&occupier->dma_device, mappings[index].address, size, DMA_TO_DEVICE);
	mappings[index].size = 0;
	return size;
}

void strict_release_swiotlb(void)
{
	while (mapping_count)
		unmap_entry(--mapping_count);
	if (source_pages)
		__free_pages(source_pages, get_order(MAX_MAPPING_SIZE));
	if (occupier)
		put_device(&occupier->dma_device);
	source_pages = NULL;
	occupier = NULL;
}

static int occupy_pool(u64 free_bytes)
{
	size_t size = MAX_MAPPING_SIZE;
	unsigned int index;
	u64 freed_bytes = 0;

	occupier = strict_alloc_dma_device("occupier");
	source_pages = alloc_pages(GFP_KERNEL | __GFP_ZERO | __GFP_COMP, get_order(size));
	if (!occupier || !source_pages)
		return -ENOMEM;
	if (dma_max_mapping_size(&occupier->dma_device) == SIZE_MAX)
		return -EOPNOTSUPP;
	while (size >= MIN_MAPPING_SIZE) {
		dma_addr_t address;

		if (mapping_count == MAX_MAPPING_COUNT)
			return -E2BIG;
		address = dma_map_page_attrs(&occupier->dma_device, source_pages, 0, size,
					     DMA_TO_DEVICE, DMA_ATTR_NO_WARN);
		if (dma_mapping_error(&occupier->dma_device, address)) {
			size /= 2;
			continue;
		}
		mappings[mapping_count].address = address;
		mappings[mapping_count++].size = size;
		cond_resched();
	}
	/* The first mappings are the largest, and mostly adjacent. */
	for (index = 0; index < mapping_count && freed_bytes < free_bytes; index++)
		freed_bytes += unmap_entry(index);
	return 0;
}

/* Leaves @value KiB free, rounded up to MAX_MAPPING_SIZE. -1 releases the pool. */
static int set_free_kib(void *data, u64 value)
{
	int error;

	guard(mutex)(&occupier_lock);
	strict_release_swiotlb();
	if ((s64)value < 0)
		return 0;
	error = occupy_pool(value * SZ_1K);
	if (error)
		strict_release_swiotlb();
	return error;
}
DEFINE_DEBUGFS_ATTRIBUTE_SIGNED(free_kib_fops, NULL, set_free_kib, "%lld\n");

void strict_add_swiotlb_file(struct dentry *directory)
{
	debugfs_create_file_unsafe("swiotlb_free_kib", 0200, directory, NULL, &free_kib_fops);
}
