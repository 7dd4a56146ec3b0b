/* SPDX-License-Identifier: GPL-2.0-or-later */
#ifndef TRS_DISK_QUORUM_H
#define TRS_DISK_QUORUM_H

#include "../mirror_label.h"

/* Each mask has one bit for each leg index. */
struct trs_quorum {
	unsigned int leg_count;
	unsigned int required_mask;	/* a write completes only after these legs have it */
	unsigned int proposed_mask;	/* the in_sync_mask of the labels of @generation */
	unsigned int stored_mask;	/* the legs that have stored @generation */
	unsigned int solo_mask;		/* of two legs, one whose label may let it start alone */
	bool is_pending;		/* @proposed_mask is not committed */
	u64 generation;
};

void trs_quorum_init(struct trs_quorum *quorum, const struct trs_mirror_label *label);
void trs_quorum_propose(struct trs_quorum *quorum, unsigned int in_sync_mask);
void trs_quorum_update(struct trs_quorum *quorum, unsigned int available_mask);
void trs_quorum_record_store(struct trs_quorum *quorum, unsigned int index, u64 generation);
bool trs_quorum_is_blocked(const struct trs_quorum *quorum, unsigned int available_mask);

#endif
