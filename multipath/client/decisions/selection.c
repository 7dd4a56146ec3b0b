// SPDX-License-Identifier: GPL-2.0-or-later
/* Which paths I/O may use. Pure: also compiled in user space. */
#include <linux/kernel.h>

#include "selection.h"

void trs_selection_init(struct trs_selection *selection, enum trs_policy policy)
{
	selection->policy = policy;
	selection->rank = UINT_MAX;
	selection->priority = 0;
	selection->count = 0;
}

/* Requires a 25% lower latency, so that noise does not cause path switches. */
static bool has_lower_latency(u32 baseline_us, u32 other_us)
{
	return baseline_us && baseline_us < other_us / 4 * 3;
}

/*
 * Orders by health, then by priority, then by latency. A slow path is healthy: it is slow only
 * against a path of its own priority, and the administrator prefers it to any of a lower one.
 */
static unsigned int get_rank(enum trs_policy policy, const struct trs_candidate *path)
{
	bool is_slow = path->health == TRS_SLOW;
	unsigned int health = is_slow ? TRS_OK : path->health;

	static_assert(TRS_MAX_PRIORITY < 256);
	return health << 16 | (TRS_MAX_PRIORITY - path->priority) << 8 |
	       (is_slow && policy != TRS_ROUND_ROBIN);
}

/* Offers one path. After all have been offered, @selection holds those with the best rank. */
void trs_selection_add_path(struct trs_selection *selection, const struct trs_candidate *path)
{
	unsigned int rank = get_rank(selection->policy, path);

	if (path->health >= TRS_DOWN || rank > selection->rank)
		return;
	if (rank < selection->rank) {
		selection->rank = rank;
		selection->priority = path->priority;
		selection->count = 0;
	} else if (selection->policy == TRS_MIN_LATENCY) {
		if (!has_lower_latency(path->baseline_us, selection->baseline_us))
			return;
		selection->count = 0;
	}
	selection->baseline_us = path->baseline_us;
	selection->slots[selection->count++] = path->slot;
}
