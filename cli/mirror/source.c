// SPDX-License-Identifier: GPL-2.0-or-later
/* The data that an export holds before it becomes a leg. */
#include <sys/param.h>

#include "mirror/metadata.h"
#include "mirror/source.h"
#include "util/log.h"

/* Each format that blkid knows has its signature this close to an end of the disk. */
constexpr size_t SIGNATURE_AREA_SIZE = 4 << 20;
constexpr size_t COPY_SIZE = 4 << 20;
constexpr size_t HEADER_SIZE = 8192;

constexpr size_t EXT4_SUPERBLOCK = 1024;
constexpr uint16_t EXT4_MAGIC = 0xef53;
constexpr uint32_t EXT4_FEATURE_64BIT = 0x80;

static bool is_zero(const char *data, size_t length)
{
	return !data[0] && !memcmp(data, data + 1, length - 1);
}

int leg_check_is_blank(const struct leg *leg)
{
	uint64_t size = leg_get_size(leg), length = MIN(size, SIGNATURE_AREA_SIZE);
	char *head = allocate_io_buffer(length), *tail = allocate_io_buffer(length);
	int result = leg_read(leg, 0, length, head) ?: leg_read(leg, size - length, length, tail);

	if (result || (is_zero(head, length) && is_zero(tail, length)))
		return result;
	return -ENOTEMPTY;
}

static uint64_t read_integer(const uint8_t *bytes, size_t length, bool is_big_endian)
{
	uint64_t value = 0;

	for (size_t i = 0; i < length; i++)
		value = value << 8 | bytes[is_big_endian ? i : length - 1 - i];
	return value;
}

static uint64_t get_ext4_size(const uint8_t *superblock)
{
	uint64_t block_count = read_integer(superblock + 0x04, 4, false);
	uint64_t block_shift = read_integer(superblock + 0x18, 4, false);

	if (read_integer(superblock + 0x38, 2, false) != EXT4_MAGIC || block_shift > 6)
		return 0;
	if (read_integer(superblock + 0x60, 4, false) & EXT4_FEATURE_64BIT)
		block_count |= read_integer(superblock + 0x150, 4, false) << 32;
	return block_count << (10 + block_shift);
}

static uint64_t get_xfs_size(const uint8_t *superblock)
{
	if (memcmp(superblock, "XFSB", 4))
		return 0;
	return read_integer(superblock + 4, 4, true) * read_integer(superblock + 8, 8, true);
}

/* The backup header is in the table's last block. */
static uint64_t get_gpt_size(const uint8_t *header, unsigned int block_size)
{
	if (memcmp(header, "EFI PART", 8))
		return 0;
	return (read_integer(header + 32, 8, false) + 1) * block_size;
}

/* Sets *@size to 0 for an unknown format. Debian 12's libblkid reports none of these sizes. */
int leg_get_data_size(const struct leg *leg, uint64_t *size)
{
	unsigned int block_size = MIN(leg_get_block_size(leg), HEADER_SIZE / 2);
	uint8_t *header = allocate_io_buffer(HEADER_SIZE);
	int result = leg_read(leg, 0, HEADER_SIZE, header);

	*size = MAX(get_gpt_size(header + block_size, block_size),
		    MAX(get_xfs_size(header), get_ext4_size(header + EXT4_SUPERBLOCK)));
	return result;
}

/* Copies the first @size bytes of @source to the data area of @target. */
int leg_import_data(const struct leg *source, const struct leg *target, uint64_t size)
{
	void *buffer = allocate_io_buffer(COPY_SIZE);

	for (uint64_t offset = 0; offset < size; offset += COPY_SIZE) {
		size_t length = MIN(size - offset, COPY_SIZE);
		void *mark = arena_alloc(1);
		int result = leg_read(source, offset, length, buffer) ?:
			     leg_write(target, DATA_OFFSET + offset, length, buffer);

		if (result)
			return result;
		arena_release(mark);
	}
	return 0;
}
