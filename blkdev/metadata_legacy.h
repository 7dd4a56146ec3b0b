/* SPDX-License-Identifier: GPL-2.0-or-later */
/*
 * The slots of metadata versions 1 and 2, which are only read.
 *
 * Version 1 wrote each change to one slot only, alternately, and ended with the checksum.
 */
#ifndef TRS_METADATA_LEGACY_H
#define TRS_METADATA_LEGACY_H

#include "metadata_format.h"

#define TRS_LEGACY_WRITERS	2

struct trs_legacy_writer {
	__le64 epoch;		/* zero: no writer */
	u8 fields[384];		/* those of struct trs_writer, from host_id to sessname */
};

struct trs_legacy_slot {
	__le32 magic;
	__le32 version;
	uuid_t uuid;
	__le64 sequence;
	__le64 last_epoch;
	__le64 cache_losses;
	__le64 clean_stops;
	struct trs_legacy_writer writers[TRS_LEGACY_WRITERS];
	uuid_t revoked_sessions[TRS_MAX_REVOKED_SESSIONS];
	__le32 flags;
	__le32 checksum;	/* CRC-32 of all other fields */

	/* Since version 2. */
	__le64 acknowledged_losses;
	__le64 unflushed_epoch;
	__le64 losses_at_grant[TRS_LEGACY_WRITERS];
	uuid_t revoked_hosts[TRS_MAX_REVOKED_HOSTS];
};

bool trs_is_legacy_slot_intact(const struct trs_legacy_slot *slot, size_t len);
void trs_decode_legacy_slot(const struct trs_legacy_slot *slot,
			    struct trs_export_metadata *metadata);

#endif
