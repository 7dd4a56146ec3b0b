// SPDX-License-Identifier: GPL-2.0-or-later
/* A leg's label, and md's metadata on it: a superblock of format 1.2 and a bitmap. */
#include <endian.h>
#include <fcntl.h>
#include <stdio.h>
#include <stdlib.h>
#include <sys/param.h>
#include <unistd.h>
#include <uuid/uuid.h>

#include "driver/sysfs.h"
#include "mirror/metadata.h"
#include "util/file.h"
#include "util/log.h"

constexpr size_t BLOCK_SIZE = 4096;
constexpr uint64_t SUPERBLOCK_OFFSET = 4096;
constexpr uint64_t BITMAP_OFFSET = 8192;
constexpr uint32_t ROLE_COUNT = 128;
/* Above the device numbers that mdadm has given to the members of an adopted array. */
constexpr uint32_t FIRST_SPARE_NUMBER = 64;

constexpr uint32_t BITMAP_MAGIC = 0x6d746962;
constexpr uint32_t BITMAP_VERSION = 4;
constexpr uint32_t BITMAP_CLEAR_SECONDS = 5;
/* Smaller chunks shorten a resynchronisation, and cost random writes more bitmap updates. */
constexpr uint64_t TARGET_CHUNK_COUNT = 1024;
constexpr uint32_t MIN_CHUNK_SIZE = 64 << 10;
constexpr uint32_t MAX_CHUNK_SIZE = 64 << 20;

/* The kernel exports no header for it. One bit for each chunk follows. */
struct bitmap_header {
	__le32 magic, version;
	struct trs_label_id array_id;
	__le64 events, events_cleared, sync_sectors;
	__le32 state, chunk_size, clear_seconds, write_behind, reserved_sectors;
	uint8_t unused[188];
};

static_assert(sizeof(struct bitmap_header) == 256);

/* Zeroed, and aligned for O_DIRECT. */
void *allocate_io_buffer(size_t length)
{
	char *memory = arena_alloc(length + BLOCK_SIZE);

	return memory + -(uintptr_t)memory % BLOCK_SIZE;
}

/* A write is durable when it returns, since a leg is write-through. */
static int transfer_data(const struct leg *leg, uint64_t offset, size_t length, void *buffer,
			 bool is_write)
{
	int fd = open(format_string("/dev/%s", leg->disk),
		      (is_write ? O_WRONLY : O_RDONLY) | O_DIRECT | O_CLOEXEC), result = 0;
	ssize_t count = fd < 0 ? -1 : is_write ? pwrite(fd, buffer, length, offset) :
						 pread(fd, buffer, length, offset);

	if (count != (ssize_t)length)
		result =
			log_error(EIO, "cannot %s %zu bytes at offset %ju of %s: %s",
				  is_write ? "write" : "read", length, (uintmax_t)offset, leg->name,
				  count < 0 ? strerror(errno) : "the export is too small");
	if (fd >= 0)
		close(fd);
	return result;
}

int leg_read(const struct leg *leg, uint64_t offset, size_t length, void *buffer)
{
	return transfer_data(leg, offset, length, buffer, false);
}

int leg_write(const struct leg *leg, uint64_t offset, size_t length, const void *buffer)
{
	return transfer_data(leg, offset, length, (void *)buffer, true);
}

uint64_t leg_get_size(const struct leg *leg)
{
	return atoll(read_attribute(get_disk_dir(leg->disk), "../size")) * SECTOR_SIZE;
}

unsigned int leg_get_block_size(const struct leg *leg)
{
	return atoi(read_attribute(get_disk_dir(leg->disk), "../queue/logical_block_size"));
}

struct trs_label_id generate_label_id(void)
{
	struct trs_label_id id;

	uuid_generate_random(id.bytes);
	return id;
}

const char *format_label_id(const struct trs_label_id *id)
{
	char *text = arena_alloc(UUID_STR_LEN);

	uuid_unparse_lower(id->bytes, text);
	return text;
}

/* Sets *@label to NULL if @leg has no valid one. */
int leg_read_label(const struct leg *leg, struct trs_mirror_label **label)
{
	const char *text = read_file(format_string("%s/label", get_leg_dir(leg->disk)), nullptr);
	uint8_t *bytes = arena_alloc(sizeof(**label));

	*label = nullptr;
	if (!text)
		return log_error(EIO, "cannot read the label of %s: %m", leg->name);
	for (size_t i = 0; i < sizeof(**label); i++)
		if (sscanf(text + 2 * i, "%2hhx", &bytes[i]) != 1)
			return log_error(EIO, "the label of %s is truncated", leg->name);
	if (trs_is_label_valid((void *)bytes))
		*label = (void *)bytes;
	return 0;
}

int leg_write_label(const struct leg *leg, struct trs_mirror_label label)
{
	char text[2 * sizeof(label) + 1];

	trs_finalize_label(&label);
	for (size_t i = 0; i < sizeof(label); i++)
		sprintf(text + 2 * i, "%02x", ((uint8_t *)&label)[i]);
	return write_attribute(get_leg_dir(leg->disk), "label", text);
}

/* The sum of the 32-bit words other than sb_csum, with the carries added once. */
static __le32 compute_checksum(const struct mdp_superblock_1 *superblock)
{
	size_t length = sizeof(*superblock) + le32toh(superblock->max_dev) * sizeof(__le16);
	uint64_t sum = 0;

	for (size_t offset = 0; offset < length; offset += sizeof(__le32)) {
		__le32 word = 0;

		if (offset != offsetof(struct mdp_superblock_1, sb_csum))
			memcpy(&word, (const char *)superblock + offset,
			       MIN(sizeof(word), length - offset));
		sum += le32toh(word);
	}
	return htole32((uint32_t)sum + (uint32_t)(sum >> 32));
}

static bool is_superblock_valid(const struct mdp_superblock_1 *superblock)
{
	return le32toh(superblock->magic) == MD_SB_MAGIC &&
	       le32toh(superblock->major_version) == 1 &&
	       le64toh(superblock->super_offset) == SUPERBLOCK_OFFSET / SECTOR_SIZE &&
	       le32toh(superblock->max_dev) <=
		       (BLOCK_SIZE - sizeof(*superblock)) / sizeof(__le16) &&
	       superblock->sb_csum == compute_checksum(superblock);
}

/* Sets *@superblock to NULL if @leg has no valid one. */
int leg_read_superblock(const struct leg *leg, struct mdp_superblock_1 **superblock)
{
	struct mdp_superblock_1 *block = allocate_io_buffer(BLOCK_SIZE);
	int result = leg_read(leg, SUPERBLOCK_OFFSET, BLOCK_SIZE, block);

	*superblock = !result && is_superblock_valid(block) ? block : nullptr;
	return result;
}

int leg_write_superblock(const struct leg *leg, struct mdp_superblock_1 *superblock)
{
	superblock->sb_csum = compute_checksum(superblock);
	return leg_write(leg, SUPERBLOCK_OFFSET, BLOCK_SIZE, superblock);
}

/* @superblock may be NULL. */
bool superblock_has_id(const struct mdp_superblock_1 *superblock, const void *mirror_id)
{
	return superblock && !memcmp(superblock->set_uuid, mirror_id, sizeof(superblock->set_uuid));
}

bool superblock_lists_member(const struct mdp_superblock_1 *superblock,
			     const struct mdp_superblock_1 *member)
{
	uint32_t number = le32toh(member->dev_number);

	return number < le32toh(superblock->max_dev) &&
	       le16toh(superblock->dev_roles[number]) < MD_DISK_ROLE_MAX;
}

bool superblock_is_in_sync(const struct mdp_superblock_1 *superblock)
{
	return superblock_lists_member(superblock, superblock) &&
	       !(le32toh(superblock->feature_map) & MD_FEATURE_RECOVERY_OFFSET);
}

bool superblock_is_clean(const struct mdp_superblock_1 *superblock)
{
	return superblock->resync_offset == UINT64_MAX;
}

static void set_device_fields(struct mdp_superblock_1 *superblock, const struct leg *leg,
			      uint32_t number)
{
	superblock->data_size =
		htole64(leg_get_size(leg) / SECTOR_SIZE - le64toh(superblock->data_offset));
	superblock->dev_number = htole32(number);
	uuid_generate_random(superblock->device_uuid);
}

static uint32_t select_chunk_size(uint64_t size)
{
	uint32_t chunk_size = MIN_CHUNK_SIZE;

	while (chunk_size < MAX_CHUNK_SIZE && size / chunk_size > TARGET_CHUNK_COUNT)
		chunk_size *= 2;
	return chunk_size;
}

/* Writes @header, followed by a set bit for each chunk of the array. */
static int write_full_bitmap(const struct leg *leg, const struct mdp_superblock_1 *superblock,
			     uint64_t offset, const struct bitmap_header *header)
{
	uint64_t chunk_size = le32toh(header->chunk_size) ?: 1;
	uint64_t chunk_count = le64toh(superblock->size) * SECTOR_SIZE / chunk_size + 1;
	uint64_t length = roundup(sizeof(*header) + chunk_count / 8 + 1, BLOCK_SIZE);
	void *bitmap;

	if (offset + length > le64toh(superblock->data_offset) * SECTOR_SIZE ||
	    length > DATA_OFFSET)
		return log_error(EFBIG, "%s has no space for a bitmap of %ju bytes", leg->name,
				 (uintmax_t)length);
	bitmap = memset(allocate_io_buffer(length), 0xff, length);
	return leg_write(leg, offset, length, memcpy(bitmap, header, sizeof(*header)));
}

/* Makes @leg a member of a new array of @size bytes. md equalises its members after the start. */
int leg_format_member(const struct leg *leg, const struct trs_mirror_label *label, uint64_t size,
		      int64_t creation_time)
{
	struct mdp_superblock_1 *superblock = allocate_io_buffer(BLOCK_SIZE);
	const char *name = format_string("trs:%s", label->name);
	struct bitmap_header header = {
		.magic = htole32(BITMAP_MAGIC),
		.version = htole32(BITMAP_VERSION),
		.array_id = label->mirror_id,
		.sync_sectors = htole64(size / SECTOR_SIZE),
		.chunk_size = htole32(select_chunk_size(size)),
		.clear_seconds = htole32(BITMAP_CLEAR_SECONDS),
		.reserved_sectors = htole32((DATA_OFFSET - BITMAP_OFFSET) / SECTOR_SIZE),
	};

	*superblock = (struct mdp_superblock_1){
		.magic = htole32(MD_SB_MAGIC),
		.major_version = htole32(1),
		.feature_map = htole32(MD_FEATURE_BITMAP_OFFSET),
		.ctime = htole64(creation_time),
		.utime = htole64(creation_time),
		.level = htole32(1),
		.size = htole64(size / SECTOR_SIZE),
		.raid_disks = htole32(label->leg_count),
		.bitmap_offset = htole32((BITMAP_OFFSET - SUPERBLOCK_OFFSET) / SECTOR_SIZE),
		.data_offset = htole64(DATA_OFFSET / SECTOR_SIZE),
		.super_offset = htole64(SUPERBLOCK_OFFSET / SECTOR_SIZE),
		.max_dev = htole32(ROLE_COUNT),
	};
	memcpy(superblock->set_uuid, &label->mirror_id, sizeof(label->mirror_id));
	memcpy(superblock->set_name, name, strlen(name));
	for (uint32_t number = 0; number < ROLE_COUNT; number++) {
		bool is_member = number < label->leg_count && label->in_sync_mask >> number & 1;

		superblock->dev_roles[number] = htole16(is_member ? number : MD_DISK_ROLE_SPARE);
	}
	set_device_fields(superblock, leg, label->leg_index);
	return write_full_bitmap(leg, superblock, BITMAP_OFFSET, &header) ?:
	       leg_write_superblock(leg, superblock);
}

/* Makes @leg a spare, to which md copies everything. Modifies @template, which is a member's. */
int leg_format_spare(const struct leg *leg, unsigned int leg_index,
		     struct mdp_superblock_1 *template)
{
	uint32_t number = FIRST_SPARE_NUMBER + leg_index;

	for (uint32_t role = le32toh(template->max_dev); role < ROLE_COUNT; role++)
		template->dev_roles[role] = htole16(MD_DISK_ROLE_SPARE);
	template->max_dev = htole32(MAX(le32toh(template->max_dev), ROLE_COUNT));
	template->dev_roles[number] = htole16(MD_DISK_ROLE_SPARE);
	template->events = 0;
	template->bblog_offset = 0;
	set_device_fields(template, leg, number);
	return leg_write_superblock(leg, template);
}

/* For the only leg that an array will start with: md then copies all of it to each other leg. */
int leg_require_full_copy(const struct leg *leg)
{
	struct bitmap_header *header = allocate_io_buffer(BLOCK_SIZE);
	struct mdp_superblock_1 *superblock;
	int result = leg_read_superblock(leg, &superblock);
	uint64_t offset;

	if (!superblock)
		return result ?: log_error(EIO, "%s has no md superblock", leg->name);
	offset = SUPERBLOCK_OFFSET + le32toh(superblock->bitmap_offset) * SECTOR_SIZE;
	/* md disregards the bits below resync_offset. */
	superblock->resync_offset = 0;
	return leg_read(leg, offset, BLOCK_SIZE, header) ?: leg_write_superblock(leg, superblock) ?:
	       write_full_bitmap(leg, superblock, offset, header);
}
