/* SPDX-License-Identifier: GPL-2.0-or-later */
/*
 * An export's persistent metadata, in the file state_dir/UUID.
 *
 * The file has two slots. Each change is written and synced to one and then to the other, so a torn
 * write leaves the previous metadata, and a corrupt slot loses no acknowledged change. A slot is
 *
 *	the fixed part of struct trs_export_metadata | writers | reservation state, unless all zero
 *
 * Its first TRS_METADATA_HEAD_SIZE bytes are where versions 1 and 2 had the whole slot, so their
 * modules find the newer version and refuse the file. The rest, if any, follows both heads:
 *
 *	head 0 | head 1 | overflow 0 | overflow 1
 */
#ifndef TRS_METADATA_FORMAT_H
#define TRS_METADATA_FORMAT_H

#include "../transport/command.h"
#include "reservation_format.h"

#define TRS_METADATA_MAGIC		0x63657274	/* "trec" */
#define TRS_METADATA_VERSION		3
#define TRS_METADATA_HEAD_SIZE		4096
#define TRS_METADATA_MAX_SLOT_SIZE	32768
#define TRS_METADATA_MAX_FILE_SIZE	(2 * TRS_METADATA_MAX_SLOT_SIZE)
#define TRS_MAX_WRITERS			64
#define TRS_MAX_REVOKED_SESSIONS	32
#define TRS_MAX_REVOKED_HOSTS		96

/* The device may hold acknowledged writes in a volatile cache. */
#define TRS_METADATA_DIRTY	0x01

/* The writer presents no epoch when it resumes. */
#define TRS_WRITER_NO_EPOCH	0x01
/* The writer has TRS_ACCESS_SHARED, and so have all others. */
#define TRS_WRITER_SHARED	0x02

struct trs_writer {
	__le64 epoch;		/* from 1 */
	uuid_t host_id;
	uuid_t boot_id;
	uuid_t session;
	__le32 mapping_id;
	__le32 flags;
	char hostname[TRS_HOSTNAME_SIZE];
	char sessname[TRS_NAME_SIZE];
	__le64 losses_at_grant;	/* cache_losses */
};

struct trs_export_metadata {
	__le32 magic;
	__le32 version;
	uuid_t uuid;
	__le64 sequence;	/* from 1 */
	__le32 checksum;	/* CRC-32 of the slot's other bytes */
	__le32 flags;
	__le16 stored_writers;
	__le16 reservation_size;
	__le32 reserved;
	__le64 last_epoch;
	__le64 cache_losses;
	__le64 acknowledged_losses;	/* cache_losses at the last acknowledgment */
	__le64 clean_stops;
	/* Epoch of the only writer of dirty or lost data, or zero if there may be several. */
	__le64 unflushed_epoch;
	uuid_t revoked_sessions[TRS_MAX_REVOKED_SESSIONS];	/* no-epoch writers, newest first */
	uuid_t revoked_hosts[TRS_MAX_REVOKED_HOSTS];	/* unused entries are nil */
	u8 label[TRS_LABEL_SIZE];	/* a writer's, by TRS_LABEL */

	/* The fixed part of a slot ends here. */
	struct trs_writer *writers;	/* oldest first */
	struct trs_reservation_state *reservation;	/* never NULL */
	unsigned int nr_writers;
};

#define TRS_METADATA_FIXED_SIZE	offsetof(struct trs_export_metadata, writers)

/* Editable metadata: a buffer that also has the reservation state and @writer_capacity writers. */
size_t trs_get_metadata_buffer_size(unsigned int writer_capacity);
/* Fills such a @buffer from @source, or with zeros if that is NULL. */
void trs_init_metadata_buffer(struct trs_export_metadata *buffer,
			      const struct trs_export_metadata *source);
/* Whether @copy has the fields, writers and reservation state of @metadata. */
bool trs_metadata_equal(const struct trs_export_metadata *copy,
			const struct trs_export_metadata *metadata);

/*
 * Decodes the newest slot in a file's @len @bytes into @metadata, which is a buffer for
 * TRS_MAX_WRITERS. It is blank if no write to the file ever completed. Returns NULL or an error
 * message. @stale_slot receives the slot to rewrite first, or -1 if the file needs no rewrite.
 */
const char *trs_decode_metadata(const void *bytes, size_t len, const uuid_t *uuid,
				struct trs_export_metadata *metadata, int *stale_slot);

/* Increments the sequence number of @metadata, completes its header, and returns the slot size. */
size_t trs_finalize_metadata(struct trs_export_metadata *metadata);
/* Writes the slot of the finalized @metadata to @image. */
void trs_encode_metadata(const struct trs_export_metadata *metadata, void *image);
/* Returns the offset in the file of the byte at @position of slot 0 or 1. */
size_t trs_get_slot_offset(unsigned int slot, size_t position);

/* Returns the index of @host_id in revoked_hosts, or -1. */
int trs_find_revoked_host(const struct trs_export_metadata *metadata, const uuid_t *host_id);
/* Returns false if revoked_hosts is full. */
bool trs_add_revoked_host(struct trs_export_metadata *metadata, const uuid_t *host_id);

static inline struct trs_writer *trs_get_writers_end(const struct trs_export_metadata *metadata)
{
	return metadata->writers + metadata->nr_writers;
}

static inline bool trs_writer_is_shared(const struct trs_writer *writer)
{
	return le32_to_cpu(writer->flags) & TRS_WRITER_SHARED;
}

static inline bool trs_metadata_has_writer(const struct trs_export_metadata *metadata)
{
	return metadata->nr_writers;
}

static inline bool trs_metadata_has_shared_writers(const struct trs_export_metadata *metadata)
{
	return metadata->nr_writers && trs_writer_is_shared(metadata->writers);
}

/* Zero unless @metadata has exactly one writer, and that is not shared. */
static inline __le64 trs_get_sole_writer_epoch(const struct trs_export_metadata *metadata)
{
	return metadata->nr_writers == 1 && !trs_writer_is_shared(metadata->writers) ?
	       metadata->writers->epoch : 0;
}

static inline bool trs_metadata_is_dirty(const struct trs_export_metadata *metadata)
{
	return le32_to_cpu(metadata->flags) & TRS_METADATA_DIRTY;
}

#endif
