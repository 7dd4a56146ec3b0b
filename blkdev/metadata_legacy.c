// SPDX-License-Identifier: GPL-2.0-or-later
/* Decoding of metadata versions 1 and 2. Pure: also compiled in user space. */
#include <linux/crc32.h>
#include <linux/kernel.h>
#include <linux/string.h>

#include "metadata_legacy.h"

#define VERSION_1_SIZE	offsetof(struct trs_legacy_slot, acknowledged_losses)

static_assert(VERSION_1_SIZE == 1360);
static_assert(sizeof(struct trs_legacy_slot) == 2928);
static_assert(sizeof(struct trs_legacy_writer) == offsetof(struct trs_writer, losses_at_grant));

static bool is_version_1(const struct trs_legacy_slot *slot)
{
	return le32_to_cpu(slot->version) == 1;
}

/* The file has @len bytes from the start of @slot, which include its version. */
bool trs_is_legacy_slot_intact(const struct trs_legacy_slot *slot, size_t len)
{
	size_t size = is_version_1(slot) ? VERSION_1_SIZE : sizeof(*slot);
	const u8 *bytes = (const u8 *)slot;
	u32 crc;

	if (len < size)
		return false;
	crc = crc32_le(~0U, bytes, offsetof(struct trs_legacy_slot, checksum));
	crc = crc32_le(crc, bytes + VERSION_1_SIZE, size - VERSION_1_SIZE);
	return le32_to_cpu(slot->checksum) == ~crc;
}

static void decode_writer(const struct trs_legacy_slot *slot, unsigned int index,
			  struct trs_writer *writer)
{
	memcpy(writer, &slot->writers[index], sizeof(slot->writers[index]));
	writer->losses_at_grant = is_version_1(slot) ? slot->cache_losses :
						       slot->losses_at_grant[index];
}

/* @slot is intact, and @metadata is a blank buffer. */
void trs_decode_legacy_slot(const struct trs_legacy_slot *slot,
			    struct trs_export_metadata *metadata)
{
	unsigned int index;

	metadata->version = slot->version;
	metadata->uuid = slot->uuid;
	metadata->sequence = slot->sequence;
	metadata->flags = slot->flags;
	metadata->last_epoch = slot->last_epoch;
	metadata->cache_losses = slot->cache_losses;
	metadata->clean_stops = slot->clean_stops;
	memcpy(metadata->revoked_sessions, slot->revoked_sessions, sizeof(slot->revoked_sessions));
	for (index = 0; index < TRS_LEGACY_WRITERS; index++) {
		if (slot->writers[index].epoch)
			decode_writer(slot, index, &metadata->writers[metadata->nr_writers++]);
	}
	if (is_version_1(slot)) {
		metadata->acknowledged_losses = slot->cache_losses;
		metadata->unflushed_epoch = trs_get_sole_writer_epoch(metadata);
		return;
	}
	metadata->acknowledged_losses = slot->acknowledged_losses;
	metadata->unflushed_epoch = slot->unflushed_epoch;
	memcpy(metadata->revoked_hosts, slot->revoked_hosts, sizeof(slot->revoked_hosts));
}
