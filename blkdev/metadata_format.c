// SPDX-License-Identifier: GPL-2.0-or-later
/* Encoding and validation of export metadata. Pure: also compiled in user space. */
#include <linux/crc32.h>
#include <linux/kernel.h>
#include <linux/minmax.h>
#include <linux/string.h>

#include "metadata_format.h"
#include "metadata_legacy.h"

#define HEAD_SIZE	TRS_METADATA_HEAD_SIZE
#define OVERFLOW_SIZE	(TRS_METADATA_MAX_SLOT_SIZE - HEAD_SIZE)
#define CHECKSUM_END	offsetof(struct trs_export_metadata, flags)

struct metadata_buffer {
	struct trs_export_metadata metadata;
	struct trs_reservation_state reservation;
	struct trs_writer writers[];
};

struct metadata_file {
	const u8 *bytes;
	size_t len;
};

static_assert(TRS_METADATA_FIXED_SIZE == 2328);
static_assert(sizeof(struct trs_writer) == 400);
static_assert(TRS_METADATA_FIXED_SIZE + TRS_MAX_WRITERS * sizeof(struct trs_writer) +
	      sizeof(struct trs_reservation_state) <= TRS_METADATA_MAX_SLOT_SIZE);

size_t trs_get_metadata_buffer_size(unsigned int writer_capacity)
{
	return sizeof(struct metadata_buffer) + writer_capacity * sizeof(struct trs_writer);
}

static size_t get_writers_size(const struct trs_export_metadata *metadata)
{
	return metadata->nr_writers * sizeof(struct trs_writer);
}

void trs_init_metadata_buffer(struct trs_export_metadata *buffer,
			      const struct trs_export_metadata *source)
{
	struct metadata_buffer *storage = (struct metadata_buffer *)buffer;

	memset(storage, 0, sizeof(*storage));
	if (source) {
		*buffer = *source;
		storage->reservation = *source->reservation;
		memcpy(storage->writers, source->writers, get_writers_size(source));
	}
	buffer->reservation = &storage->reservation;
	buffer->writers = storage->writers;
}

bool trs_metadata_equal(const struct trs_export_metadata *copy,
			const struct trs_export_metadata *metadata)
{
	return !memcmp(copy, metadata, TRS_METADATA_FIXED_SIZE) &&
	       copy->nr_writers == metadata->nr_writers &&
	       !memcmp(copy->writers, metadata->writers, get_writers_size(copy)) &&
	       !memcmp(copy->reservation, metadata->reservation, sizeof(*copy->reservation));
}

size_t trs_get_slot_offset(unsigned int slot, size_t position)
{
	if (position < HEAD_SIZE)
		return slot * HEAD_SIZE + position;
	return 2 * HEAD_SIZE + slot * OVERFLOW_SIZE + position - HEAD_SIZE;
}

static size_t get_slot_size(const struct trs_export_metadata *header)
{
	return TRS_METADATA_FIXED_SIZE + le16_to_cpu(header->reservation_size) +
	       le16_to_cpu(header->stored_writers) * sizeof(struct trs_writer);
}

static __le32 compute_checksum(const struct trs_export_metadata *metadata)
{
	const u8 *bytes = (const u8 *)metadata;
	u32 crc = crc32_le(~0U, bytes, offsetof(struct trs_export_metadata, checksum));

	crc = crc32_le(crc, bytes + CHECKSUM_END, TRS_METADATA_FIXED_SIZE - CHECKSUM_END);
	crc = crc32_le(crc, (const u8 *)metadata->writers, get_writers_size(metadata));
	crc = crc32_le(crc, (const u8 *)metadata->reservation,
		       le16_to_cpu(metadata->reservation_size));
	return cpu_to_le32(~crc);
}

size_t trs_finalize_metadata(struct trs_export_metadata *metadata)
{
	size_t reservation_size = sizeof(*metadata->reservation);

	if (!memchr_inv(metadata->reservation, 0, reservation_size))
		reservation_size = 0;
	metadata->magic = cpu_to_le32(TRS_METADATA_MAGIC);
	metadata->version = cpu_to_le32(TRS_METADATA_VERSION);
	le64_add_cpu(&metadata->sequence, 1);
	metadata->stored_writers = cpu_to_le16(metadata->nr_writers);
	metadata->reservation_size = cpu_to_le16(reservation_size);
	metadata->checksum = compute_checksum(metadata);
	return get_slot_size(metadata);
}

void trs_encode_metadata(const struct trs_export_metadata *metadata, void *image)
{
	void *writers = image + TRS_METADATA_FIXED_SIZE;

	memcpy(image, metadata, TRS_METADATA_FIXED_SIZE);
	memcpy(writers, metadata->writers, get_writers_size(metadata));
	memcpy(writers + get_writers_size(metadata), metadata->reservation,
	       le16_to_cpu(metadata->reservation_size));
}

int trs_find_revoked_host(const struct trs_export_metadata *metadata, const uuid_t *host_id)
{
	int index;

	for (index = 0; index < TRS_MAX_REVOKED_HOSTS; index++) {
		if (!uuid_is_null(host_id) && uuid_equal(&metadata->revoked_hosts[index], host_id))
			return index;
	}
	return -1;
}

bool trs_add_revoked_host(struct trs_export_metadata *metadata, const uuid_t *host_id)
{
	int index;

	if (trs_find_revoked_host(metadata, host_id) >= 0)
		return true;
	for (index = 0; index < TRS_MAX_REVOKED_HOSTS; index++) {
		if (uuid_is_null(&metadata->revoked_hosts[index])) {
			metadata->revoked_hosts[index] = *host_id;
			return true;
		}
	}
	return false;
}

/* Returns false if the file ends before the @size bytes at @position of @slot. */
static bool read_slot(const struct metadata_file *file, unsigned int slot, size_t position,
		      void *buffer, size_t size)
{
	size_t head_size = position < HEAD_SIZE ? min_t(size_t, size, HEAD_SIZE - position) : 0;

	if (size && trs_get_slot_offset(slot, position + size - 1) >= file->len)
		return false;
	if (head_size)
		memcpy(buffer, file->bytes + trs_get_slot_offset(slot, position), head_size);
	if (size > head_size)
		memcpy(buffer + head_size,
		       file->bytes + trs_get_slot_offset(slot, position + head_size),
		       size - head_size);
	return true;
}

/* Returns 0 if @slot is truncated or lacks TRS_METADATA_MAGIC. */
static u32 get_slot_version(const struct metadata_file *file, unsigned int slot)
{
	__le32 words[2];

	if (!read_slot(file, slot, 0, words, sizeof(words)) ||
	    le32_to_cpu(words[0]) != TRS_METADATA_MAGIC)
		return 0;
	return le32_to_cpu(words[1]);
}

static bool decode_current_slot(const struct metadata_file *file, unsigned int slot,
				struct trs_export_metadata *metadata)
{
	size_t reservation_size;

	if (!read_slot(file, slot, 0, metadata, TRS_METADATA_FIXED_SIZE))
		return false;
	reservation_size = le16_to_cpu(metadata->reservation_size);
	if (le16_to_cpu(metadata->stored_writers) > TRS_MAX_WRITERS ||
	    (reservation_size && reservation_size != sizeof(*metadata->reservation)))
		return false;
	metadata->nr_writers = le16_to_cpu(metadata->stored_writers);
	return read_slot(file, slot, TRS_METADATA_FIXED_SIZE, metadata->writers,
			 get_writers_size(metadata)) &&
	       read_slot(file, slot, TRS_METADATA_FIXED_SIZE + get_writers_size(metadata),
			 metadata->reservation, reservation_size) &&
	       metadata->checksum == compute_checksum(metadata);
}

/* Returns the sequence number, or 0 with blank @metadata if @slot is missing or corrupt. */
static u64 decode_slot(const struct metadata_file *file, unsigned int slot,
		       struct trs_export_metadata *metadata)
{
	size_t offset = trs_get_slot_offset(slot, 0);
	u32 version = get_slot_version(file, slot);

	trs_init_metadata_buffer(metadata, NULL);
	if (version == TRS_METADATA_VERSION) {
		if (!decode_current_slot(file, slot, metadata))
			trs_init_metadata_buffer(metadata, NULL);
	} else if (version && trs_is_legacy_slot_intact((const void *)file->bytes + offset,
							file->len - offset)) {
		trs_decode_legacy_slot((const void *)file->bytes + offset, metadata);
	}
	return le64_to_cpu(metadata->sequence);
}

/*
 * In version 1 a corrupt slot may have held the only copy of a revoke or of the
 * dirty flag, so assume both.
 */
static void assume_lost_change(struct trs_export_metadata *metadata)
{
	const struct trs_writer *writer;

	for (writer = metadata->writers; writer < trs_get_writers_end(metadata); writer++)
		trs_add_revoked_host(metadata, &writer->host_id);
	metadata->nr_writers = 0;
	metadata->unflushed_epoch = 0;
	metadata->flags |= cpu_to_le32(TRS_METADATA_DIRTY);
}

static const char *check_writers(struct trs_export_metadata *metadata)
{
	struct trs_writer *writer;

	for (writer = metadata->writers; writer < trs_get_writers_end(metadata); writer++) {
		if (!writer->epoch)
			return "has a writer with epoch 0";
		trs_sanitize_string(writer->hostname, sizeof(writer->hostname));
		trs_sanitize_string(writer->sessname, sizeof(writer->sessname));
	}
	return NULL;
}

const char *trs_decode_metadata(const void *bytes, size_t len, const uuid_t *uuid,
				struct trs_export_metadata *metadata, int *stale_slot)
{
	struct metadata_file file = { bytes, len };
	unsigned int slot, other_slot;
	__le32 checksums[2];
	u64 sequences[2];

	*stale_slot = -1;
	for (slot = 0; slot < 2; slot++) {
		if (get_slot_version(&file, slot) > TRS_METADATA_VERSION)
			return "has a format version that only a newer trs supports";
		sequences[slot] = decode_slot(&file, slot, metadata);
		checksums[slot] = metadata->checksum;
	}
	slot = sequences[1] > sequences[0];
	other_slot = !slot;
	/* The second slot is written only after the first is on stable storage. */
	if (!decode_slot(&file, slot, metadata)) {
		trs_init_metadata_buffer(metadata, NULL);
		metadata->uuid = *uuid;
		return len > HEAD_SIZE ? "is corrupt" : NULL;
	}
	if (!uuid_equal(&metadata->uuid, uuid))
		return "belongs to another export";

	/* A store that failed halfway and the next one have the same sequence number. */
	if (sequences[0] != sequences[1] || checksums[0] != checksums[1] ||
	    le32_to_cpu(metadata->version) != TRS_METADATA_VERSION)
		*stale_slot = other_slot;
	/* A torn slot of a later version means only that a migration was interrupted. */
	if (le32_to_cpu(metadata->version) == 1 && !sequences[other_slot] && len > HEAD_SIZE &&
	    get_slot_version(&file, other_slot) <= 1)
		assume_lost_change(metadata);
	return check_writers(metadata) ?: trs_check_reservation_state(metadata->reservation);
}
