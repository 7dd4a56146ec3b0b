// SPDX-License-Identifier: GPL-2.0-or-later
/*
 * Which legs a mirror may start with. It has no I/O, so that the unit tests can check it together
 * with blkdev/client/quorum.c, which has the rules for a running mirror.
 *
 * Of three legs, every majority has the last committed label or a later one. Of two, only a leg
 * whose label names no other can know that.
 */
#include "election.h"

/* Declares index, and sets it to the number of each bit in @mask. */
#define for_each_index(mask) \
	for (int bits = (mask), index; bits && (index = __builtin_ctz(bits), true); \
	     bits &= bits - 1)

static uint64_t get_generation(const struct candidate *candidate)
{
	return __le64_to_cpu(candidate->label.generation);
}

static unsigned int get_labelled_mask(const struct candidate *candidates)
{
	unsigned int mask = 0;

	for (int index = 0; index < TRS_MIRROR_MAX_LEGS; index++)
		mask |= candidates[index].has_label << index;
	return mask;
}

static int find_newest(const struct candidate *candidates)
{
	int newest = NO_LEG;

	for_each_index(get_labelled_mask(candidates))
		if (newest == NO_LEG ||
		    get_generation(&candidates[index]) > get_generation(&candidates[newest]))
			newest = index;
	return newest;
}

/* Converts a mask of candidates to one of leg indexes, as labels have it. */
static unsigned int get_leg_mask(const struct candidate *candidates, unsigned int mask)
{
	unsigned int leg_mask = 0;

	for_each_index(mask)
		leg_mask |= 1 << candidates[index].label.leg_index;
	return leg_mask;
}

/* A copy of a leg has no second vote. */
static unsigned int select_by_membership(const struct candidate *candidates,
					 const struct trs_mirror_label *label,
					 enum trs_membership membership)
{
	unsigned int mask = 0;

	for_each_index(get_labelled_mask(candidates))
		if (trs_get_membership(label, &candidates[index].label) == membership &&
		    !(get_leg_mask(candidates, mask) & get_leg_mask(candidates, 1 << index)))
			mask |= 1 << index;
	return mask;
}

static unsigned int select_in_sync(const struct candidate *candidates, unsigned int mask,
				   unsigned int in_sync_mask)
{
	unsigned int selected = 0;

	for_each_index(mask)
		if (candidates[index].is_md_in_sync &&
		    in_sync_mask & get_leg_mask(candidates, 1 << index))
			selected |= 1 << index;
	return selected;
}

/*
 * After a crash, legs can differ in unacknowledged writes. Starting with one leg ensures that data
 * which has been read does not revert when that leg fails during the resynchronisation.
 */
static void select_start_legs(const struct candidate *candidates, unsigned int mask,
			      struct election *election)
{
	unsigned int lossless_mask = 0;
	bool are_equal = true;
	int source = NO_LEG;

	for_each_index(mask)
		lossless_mask |= !candidates[index].has_data_loss << index;
	election->needs_full_copy = !lossless_mask;
	for_each_index(lossless_mask ?: mask) {
		const struct candidate *candidate = &candidates[index];

		/* Before the first start, the legs differ only where nothing was written. */
		if ((!candidate->is_md_clean && candidate->md_events) ||
		    (source != NO_LEG && candidate->md_events != candidates[source].md_events))
			are_equal = false;
		if (source == NO_LEG || candidate->md_events > candidates[source].md_events)
			source = index;
	}
	election->start_mask = lossless_mask && are_equal ? lossless_mask : 1U << source;
}

static void complete_label(const struct candidate *candidates, struct election *election)
{
	uint64_t epoch = 0;

	for_each_index(election->member_mask)
		if (__le64_to_cpu(candidates[index].label.promised_epoch) > epoch)
			epoch = __le64_to_cpu(candidates[index].label.promised_epoch);
	election->result = ELECTION_WON;
	election->label.in_sync_mask = get_leg_mask(candidates, election->start_mask);
	election->label.promised_epoch = __cpu_to_le64(epoch + 1);
	election->label.generation = __cpu_to_le64((epoch + 1) << TRS_LABEL_EPOCH_SHIFT);
}

static struct election elect_by_quorum(const struct candidate *candidates, int newest)
{
	const struct trs_mirror_label *label = &candidates[newest].label;
	struct election election = {
		.member_mask = select_by_membership(candidates, label, TRS_LEG_IS_MEMBER),
		.label = *label,
	};
	unsigned int leg_mask = get_leg_mask(candidates, election.member_mask);
	unsigned int in_sync =
		select_in_sync(candidates, election.member_mask, label->in_sync_mask);

	if (select_by_membership(candidates, label, TRS_LEG_HAS_DIVERGED)) {
		election.result = ELECTION_DIVERGED;
	} else if (!in_sync) {
		election.result = ELECTION_STALE;
	} else if (__builtin_popcount(leg_mask) < 2 &&
		   (label->leg_count > 2 || label->in_sync_mask != leg_mask)) {
		election.result = ELECTION_NO_QUORUM;
	} else {
		select_start_legs(candidates, in_sync, &election);
		complete_label(candidates, &election);
	}
	return election;
}

/* Begins a new history, in which a leg that continued beyond @source has diverged. */
static struct election elect_by_force(const struct candidate *candidates, int source,
				      const struct trs_label_id *history_id)
{
	const struct trs_mirror_label *label = &candidates[source].label;
	struct election election = { .is_forced = true, .label = *label };

	election.label.parent_history_id = label->history_id;
	election.label.history_id = *history_id;
	election.label.fork_generation =
		label->in_sync_mask >> label->leg_index & 1 ? label->generation : 0;
	election.member_mask =
		select_by_membership(candidates, &election.label, TRS_LEG_IS_MEMBER) | 1 << source;
	select_start_legs(candidates, 1 << source, &election);
	complete_label(candidates, &election);
	return election;
}

/* @override is NULL unless the administrator forces a start that has no quorum. */
struct election elect_legs(const struct candidate candidates[TRS_MIRROR_MAX_LEGS],
			   const struct election_override *override)
{
	int newest = find_newest(candidates), source;
	struct election election;

	if (newest == NO_LEG)
		return (struct election){ .result = ELECTION_NO_QUORUM };
	election = elect_by_quorum(candidates, newest);
	if (election.result == ELECTION_WON || !override)
		return election;
	source = override->source_index;
	if (source == NO_LEG && __builtin_popcount(get_labelled_mask(candidates)) == 1)
		source = newest;
	if (source == NO_LEG || !candidates[source].has_label || !candidates[source].is_md_in_sync)
		return election;
	return elect_by_force(candidates, source, &override->history_id);
}

/*
 * Returns the number of @writes, which must complete in order before md starts.
 *
 * The first round reserves the epoch, so that a start which is interrupted in the second cannot
 * outrank a later one. The second writes the legs of start_mask last, so that no two legs ever
 * name only themselves.
 */
size_t plan_label_writes(const struct candidate candidates[TRS_MIRROR_MAX_LEGS],
			 const struct election *election,
			 struct label_write writes[MAX_LABEL_WRITES])
{
	unsigned int order[] = { election->member_mask & ~election->start_mask,
				 election->start_mask };
	size_t count = 0;

	for_each_index(election->member_mask) {
		writes[count] = (struct label_write){ index, candidates[index].label };
		writes[count++].label.promised_epoch = election->label.promised_epoch;
	}
	for (size_t group = 0; group < 2; group++) {
		for_each_index(order[group]) {
			writes[count] = (struct label_write){ index, election->label };
			writes[count++].label.leg_index = candidates[index].label.leg_index;
		}
	}
	return count;
}
