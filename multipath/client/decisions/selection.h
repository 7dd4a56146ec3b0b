/* SPDX-License-Identifier: GPL-2.0-or-later */
#ifndef TRS_CLIENT_DECISIONS_SELECTION_H
#define TRS_CLIENT_DECISIONS_SELECTION_H

#include <linux/types.h>

#include "../../../transport/constants.h"

/* The least loaded of a few paths is nearly as good as the least loaded of all. */
#define TRS_MAX_CANDIDATES	4

enum trs_policy {
	TRS_ROUND_ROBIN,
	TRS_MIN_INFLIGHT,
	TRS_MIN_LATENCY,
};

/* From best to worst. */
enum trs_health {
	TRS_OK,
	TRS_SLOW,
	TRS_MARGINAL,
	TRS_UNRESPONSIVE,
	TRS_DOWN,
	TRS_STOPPED,
};

/* A path, as the selection sees it. */
struct trs_candidate {
	unsigned int slot;
	enum trs_health health;
	unsigned int priority;
	u32 baseline_us;
};

/* The active paths among those offered so far. */
struct trs_selection {
	enum trs_policy policy;
	unsigned int rank;	/* of those paths; lower is better */
	unsigned int priority;	/* of those paths */
	u32 baseline_us;	/* of the last entry of slots */
	unsigned int count;
	u8 slots[TRS_MAX_PATHS];
};

/*
 * Returns the index, below @count, of the active path for one batch. The caller increments @cursor
 * for each batch. Always inlined, so that @get_load is too.
 */
static __always_inline unsigned int
trs_select_index(enum trs_policy policy, unsigned int count, unsigned int cursor,
		 unsigned int (*get_load)(const void *context, unsigned int index),
		 const void *context)
{
	unsigned int best = cursor % count, best_load, i;

	if (policy != TRS_MIN_INFLIGHT || count == 1)
		return best;
	best_load = get_load(context, best);
	for (i = 1; i < count && i < TRS_MAX_CANDIDATES && best_load; i++) {
		unsigned int index = (cursor + i) % count, load = get_load(context, index);

		if (load < best_load) {
			best = index;
			best_load = load;
		}
	}
	return best;
}

void trs_selection_init(struct trs_selection *selection, enum trs_policy policy);
void trs_selection_add_path(struct trs_selection *selection, const struct trs_candidate *path);

#endif
