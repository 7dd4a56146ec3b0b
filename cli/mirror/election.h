/* SPDX-License-Identifier: GPL-2.0-or-later */
#ifndef TRSCTL_MIRROR_ELECTION_H
#define TRSCTL_MIRROR_ELECTION_H

#include <stddef.h>
#include <stdint.h>

#include "blkdev/mirror_label.h"

constexpr int NO_LEG = -1;

/* What a start has read from one leg. */
struct candidate {
	bool has_label;		/* of this mirror; the other members are valid only then */
	struct trs_mirror_label label;
	bool has_data_loss;
	bool is_md_in_sync;	/* by its own md superblock */
	bool is_md_clean;	/* no write or resynchronisation was in progress */
	uint64_t md_events;
};

enum election_result {
	ELECTION_WON,
	ELECTION_NO_QUORUM,	/* an unreachable leg may have a newer label */
	ELECTION_STALE,		/* the newest label names only unreachable legs */
	ELECTION_DIVERGED,
};

/* The masks have one bit for each index into the candidates. */
struct election {
	enum election_result result;
	unsigned int member_mask;
	unsigned int start_mask;	/* the legs that md starts with */
	bool is_forced;
	bool needs_full_copy;		/* the only leg in @start_mask may have lost writes */
	struct trs_mirror_label label;	/* for this start */
};

struct election_override {
	int source_index;		/* or NO_LEG */
	struct trs_label_id history_id;	/* random */
};

struct label_write {
	int index;
	struct trs_mirror_label label;
};

constexpr size_t MAX_LABEL_WRITES = 2 * TRS_MIRROR_MAX_LEGS;

struct election elect_legs(const struct candidate candidates[TRS_MIRROR_MAX_LEGS],
			   const struct election_override *override);
size_t plan_label_writes(const struct candidate candidates[TRS_MIRROR_MAX_LEGS],
			 const struct election *election,
			 struct label_write writes[MAX_LABEL_WRITES]);

#endif
