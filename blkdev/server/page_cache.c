// SPDX-License-Identifier: GPL-2.0-or-later
/*
 * Keeps the server's own page cache coherent with an export's bios, as direct
 * I/O does. The export holds its device open, and the whole disk if the device
 * is a partition, so their cached pages outlive the programs that read them.
 */
#include <linux/pagemap.h>

#include "page_cache.h"

#define MAX_RANGES	2

struct cached_range {
	struct address_space *mapping;
	loff_t first_byte;
	loff_t last_byte;
};

/* Fills @ranges with the mappings that cache pages of @cmd's range, and returns their count. */
static unsigned int find_cached_ranges(struct block_device *bdev, const struct trs_cmd *cmd,
				       struct cached_range *ranges)
{
	struct block_device *bdevs[MAX_RANGES] = { bdev, bdev_whole(bdev) };
	unsigned int index, range_count = 0;
	loff_t offset = cmd->offset;

	for (index = 0; cmd->len && index < 1 + bdev_is_partition(bdev); index++) {
		struct address_space *mapping = trs_bdev_mapping(bdevs[index]);

		if (unlikely(READ_ONCE(mapping->nrpages)) &&
		    filemap_range_has_page(mapping, offset, offset + cmd->len - 1))
			ranges[range_count++] = (struct cached_range) {
				mapping, offset, offset + cmd->len - 1
			};
		offset += get_start_sect(bdev) << SECTOR_SHIFT;
	}
	return range_count;
}

/* Does not sleep. */
bool trs_page_cache_has_range(struct block_device *bdev, const struct trs_cmd *cmd)
{
	struct cached_range ranges[MAX_RANGES];

	return find_cached_ranges(bdev, cmd, ranges);
}

/* Before a bio, so that an older dirty page is not written over its data later. */
int trs_page_cache_write_back(struct block_device *bdev, const struct trs_cmd *cmd)
{
	struct cached_range ranges[MAX_RANGES], *range = ranges;
	unsigned int range_count = find_cached_ranges(bdev, cmd, ranges);
	int err = 0;

	for (; !err && range_count--; range++)
		err = filemap_write_and_wait_range(range->mapping, range->first_byte,
						   range->last_byte);
	return err;
}

/* After a write. Only a page that a local program has dirtied meanwhile stays. */
void trs_page_cache_invalidate(struct block_device *bdev, const struct trs_cmd *cmd)
{
	struct cached_range ranges[MAX_RANGES], *range = ranges;
	unsigned int range_count = find_cached_ranges(bdev, cmd, ranges);

	for (; range_count--; range++)
		invalidate_inode_pages2_range(range->mapping, range->first_byte >> PAGE_SHIFT,
					      range->last_byte >> PAGE_SHIFT);
}
