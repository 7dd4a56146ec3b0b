// SPDX-License-Identifier: GPL-2.0-or-later
/*
 * When a mirror may continue without a leg. Pure: also compiled in user space.
 *
 * Every write waits for the required legs. A leg stops being required only after a label without
 * it is stored where each later start will see it: on a majority of three legs, or on the other of
 * two. cli/mirror/election.c has the matching rules for a start.
 */
#include "quorum.h"

static bool has_several_legs(unsigned int mask)
{
	return mask & (mask - 1);
}

static unsigned int get_solo_mask(const struct trs_quorum *quorum, unsigned int in_sync_mask)
{
	return quorum->leg_count == 2 && !has_several_legs(in_sync_mask) ? in_sync_mask : 0;
}

/* Whether @in_sync_mask is committed once the legs in @stored_mask have stored it. */
static bool is_quorum(const struct trs_quorum *quorum, unsigned int in_sync_mask,
		      unsigned int stored_mask)
{
	return !(in_sync_mask & ~stored_mask) &&
	       (quorum->leg_count == 2 || has_several_legs(stored_mask));
}

/* The start has committed @label. */
void trs_quorum_init(struct trs_quorum *quorum, const struct trs_mirror_label *label)
{
	*quorum = (struct trs_quorum) {
		.leg_count = label->leg_count,
		.required_mask = label->in_sync_mask,
		.proposed_mask = label->in_sync_mask,
		.stored_mask = label->in_sync_mask,
		.generation = __le64_to_cpu(label->generation),
	};
	quorum->solo_mask = get_solo_mask(quorum, label->in_sync_mask);
}

void trs_quorum_propose(struct trs_quorum *quorum, unsigned int in_sync_mask)
{
	quorum->generation++;
	quorum->proposed_mask = in_sync_mask;
	quorum->stored_mask = 0;
	quorum->solo_mask |= get_solo_mask(quorum, in_sync_mask);
	quorum->is_pending = true;
}

/* Proposes the required legs in @available_mask, if that differs and can be committed. */
void trs_quorum_update(struct trs_quorum *quorum, unsigned int available_mask)
{
	unsigned int in_sync_mask = quorum->required_mask & available_mask;

	if (in_sync_mask && in_sync_mask != quorum->proposed_mask &&
	    !(quorum->solo_mask & ~in_sync_mask) && is_quorum(quorum, in_sync_mask, available_mask))
		trs_quorum_propose(quorum, in_sync_mask);
}

void trs_quorum_record_store(struct trs_quorum *quorum, unsigned int index, u64 generation)
{
	if (generation != quorum->generation)
		return;
	quorum->stored_mask |= 1U << index;
	if (!quorum->is_pending || !is_quorum(quorum, quorum->proposed_mask, quorum->stored_mask))
		return;
	quorum->is_pending = false;
	quorum->required_mask = quorum->proposed_mask;
	quorum->solo_mask = get_solo_mask(quorum, quorum->proposed_mask);
}

/* After trs_quorum_update(): whether writes must wait until another leg is available. */
bool trs_quorum_is_blocked(const struct trs_quorum *quorum, unsigned int available_mask)
{
	if (!(quorum->required_mask & ~available_mask))
		return false;
	return !quorum->is_pending ||
	       !is_quorum(quorum, quorum->proposed_mask, quorum->stored_mask | available_mask);
}
