/* SPDX-License-Identifier: GPL-2.0-or-later */
/*
 * The label of a mirror's leg, which records the legs that have every acknowledged write. The
 * leg's server keeps it in the export's metadata. trsctl writes it while the mirror is stopped, and
 * trs_client while it runs.
 */
#ifndef TRS_MIRROR_LABEL_H
#define TRS_MIRROR_LABEL_H

#include <linux/types.h>
#include <asm/byteorder.h>

#define TRS_MIRROR_MAX_LEGS	3
#define TRS_MIRROR_NAME_MAX	24
#define TRS_MIRROR_DISK_PREFIX	"md_trs_"
#define TRS_LABEL_MAGIC		0x3152494d535254ULL	/* "TRSMIR1" */
#define TRS_LABEL_EPOCH_SHIFT	32

struct trs_label_id {
	__u8 bytes[16];
};

/**
 * struct trs_mirror_label - the stored format
 * @magic: %TRS_LABEL_MAGIC, which includes the format's version
 * @checksum: FNV-1a of the bytes after it
 * @leg_count: 2 or 3
 * @leg_index: of this leg, in @leg_ids and @in_sync_mask
 * @in_sync_mask: the legs that have every acknowledged write
 * @reserved: zero
 * @generation: orders the labels. The upper half is the epoch of the start that wrote it, and the
 *	lower half counts the changes since. Zero for a leg that has not joined yet
 * @promised_epoch: the highest epoch that a start has reserved on this leg
 * @fork_generation: the generation from which the latest forced start continued
 * @mirror_id: the UUID of the md array
 * @history_id: changes with each forced start
 * @parent_history_id: @history_id before the latest forced start
 * @leg_ids: the current members; a replacement gets a new ID
 * @name: NUL-terminated
 */
struct trs_mirror_label {
	__le64 magic;
	__le32 checksum;
	__u8 leg_count;
	__u8 leg_index;
	__u8 in_sync_mask;
	__u8 reserved;
	__le64 generation;
	__le64 promised_epoch;
	__le64 fork_generation;
	struct trs_label_id mirror_id;
	struct trs_label_id history_id;
	struct trs_label_id parent_history_id;
	struct trs_label_id leg_ids[TRS_MIRROR_MAX_LEGS];
	char name[32];
};

enum trs_membership {
	TRS_LEG_IS_MEMBER,
	TRS_LEG_IS_FOREIGN,	/* of another mirror */
	TRS_LEG_IS_REPLACED,
	TRS_LEG_HAS_DIVERGED,	/* it may have writes that a forced start left out */
};

static inline __le32 trs_compute_label_checksum(const struct trs_mirror_label *label)
{
	const __u8 *bytes = (const __u8 *)label;
	__u32 hash = 0x811c9dc5;
	unsigned int offset;

	for (offset = sizeof(label->magic) + sizeof(label->checksum); offset < sizeof(*label);
	     offset++)
		hash = (hash ^ bytes[offset]) * 0x01000193;
	return __cpu_to_le32(hash);
}

static inline void trs_finalize_label(struct trs_mirror_label *label)
{
	label->magic = __cpu_to_le64(TRS_LABEL_MAGIC);
	label->checksum = trs_compute_label_checksum(label);
}

static inline bool trs_is_label_valid(const struct trs_mirror_label *label)
{
	unsigned int index;

	for (index = 0; index < TRS_MIRROR_NAME_MAX && label->name[index]; index++) {
		if (label->name[index] <= ' ' || label->name[index] > '~')
			return false;
	}
	return index && !label->name[index] && label->magic == __cpu_to_le64(TRS_LABEL_MAGIC) &&
	       label->checksum == trs_compute_label_checksum(label) && label->leg_count >= 2 &&
	       label->leg_count <= TRS_MIRROR_MAX_LEGS && label->leg_index < label->leg_count &&
	       !(label->in_sync_mask >> label->leg_count);
}

static inline bool trs_are_ids_equal(const struct trs_label_id *a, const struct trs_label_id *b)
{
	return !__builtin_memcmp(a, b, sizeof(*a));
}

/* Whether @leg was last written before the forced start that began the history of @newest. */
static inline bool trs_precedes_fork(const struct trs_mirror_label *newest,
				     const struct trs_mirror_label *leg)
{
	return trs_are_ids_equal(&leg->history_id, &newest->parent_history_id) &&
	       __le64_to_cpu(leg->generation) <= __le64_to_cpu(newest->fork_generation);
}

/* How the leg with the label @leg relates to the mirror that @newest describes. */
static inline enum trs_membership trs_get_membership(const struct trs_mirror_label *newest,
						     const struct trs_mirror_label *leg)
{
	if (!trs_are_ids_equal(&leg->mirror_id, &newest->mirror_id) ||
	    leg->leg_count != newest->leg_count)
		return TRS_LEG_IS_FOREIGN;
	if (!trs_are_ids_equal(&leg->history_id, &newest->history_id) &&
	    !trs_precedes_fork(newest, leg))
		return TRS_LEG_HAS_DIVERGED;
	if (!trs_are_ids_equal(&leg->leg_ids[leg->leg_index], &newest->leg_ids[leg->leg_index]))
		return TRS_LEG_IS_REPLACED;
	return TRS_LEG_IS_MEMBER;
}

#endif
