// SPDX-License-Identifier: GPL-2.0-or-later
#include <linux/minmax.h>

#include "multipath/client/decisions/selection.h"
#include "selftests/unit/unit.h"

#define ROUND_COUNT	20000

struct path {
	enum trs_health health;
	u32 baseline_us;
	unsigned int priority;
};

static struct trs_selection selection;

static void select_paths(enum trs_policy policy, const struct path *paths, unsigned int count)
{
	trs_selection_init(&selection, policy);
	for (unsigned int slot = 0; slot < count; slot++) {
		struct trs_candidate candidate = {
			.slot = slot,
			.health = paths[slot].health,
			.priority = paths[slot].priority,
			.baseline_us = paths[slot].baseline_us,
		};

		trs_selection_add_path(&selection, &candidate);
	}
}

static enum trs_health get_rank(enum trs_policy policy, const struct path *path)
{
	return policy == TRS_ROUND_ROBIN && path->health == TRS_SLOW ? TRS_OK : path->health;
}

static void test_best_rank(void)
{
	for (int round = 0; round < ROUND_COUNT; round++) {
		unsigned int count = random_below(round % 16 ? 5 : TRS_MAX_PATHS + 1);
		enum trs_policy policy = random_below(3);
		enum trs_health best = TRS_DOWN;
		struct path paths[TRS_MAX_PATHS];
		unsigned int best_count = 0;

		for (unsigned int i = 0; i < count; i++) {
			paths[i].health = random_below(TRS_STOPPED + 1);
			paths[i].baseline_us = random_below(1000);
			paths[i].priority = round % (TRS_MAX_PRIORITY + 1);
			best = min(best, get_rank(policy, &paths[i]));
		}
		for (unsigned int i = 0; i < count; i++)
			best_count += best < TRS_DOWN && get_rank(policy, &paths[i]) == best;

		select_paths(policy, paths, count);
		assert(selection.count == (policy == TRS_MIN_LATENCY ? !!best_count : best_count));
		for (unsigned int i = 0; i < selection.count; i++) {
			assert(get_rank(policy, &paths[selection.slots[i]]) == best);
			assert(!i || selection.slots[i] > selection.slots[i - 1]);
		}
	}
}

static void test_priority(void)
{
	static const struct {
		enum trs_health high, low;
		bool uses_high;
	} cases[] = {
		{ TRS_OK, TRS_OK, true },
		{ TRS_SLOW, TRS_OK, true },
		{ TRS_MARGINAL, TRS_OK, false },
		{ TRS_MARGINAL, TRS_SLOW, false },
		{ TRS_UNRESPONSIVE, TRS_OK, false },
		{ TRS_DOWN, TRS_OK, false },
		{ TRS_STOPPED, TRS_UNRESPONSIVE, false },
		{ TRS_MARGINAL, TRS_MARGINAL, true },
		{ TRS_UNRESPONSIVE, TRS_MARGINAL, false },
		{ TRS_UNRESPONSIVE, TRS_UNRESPONSIVE, true },
	};

	for (int round = 0; round < ROUND_COUNT; round++) {
		size_t i = random_below(ARRAY_SIZE(cases));
		unsigned int low = random_below(TRS_MAX_PRIORITY), high_slot = random_below(2);
		unsigned int high = low + 1 + random_below(TRS_MAX_PRIORITY - low);
		struct path paths[2];

		paths[high_slot] = (struct path) { cases[i].high, 9000, high };
		paths[!high_slot] = (struct path) { cases[i].low, 10, low };
		select_paths(random_below(3), paths, 2);
		assert(selection.count == 1);
		assert((selection.slots[0] == high_slot) == cases[i].uses_high);
		assert(selection.priority == paths[selection.slots[0]].priority);
	}
}

static void test_policies_within_priority(void)
{
	static const struct path paths[] = {
		{ TRS_OK, 1, 10 }, { TRS_OK, 400, 50 }, { TRS_SLOW, 9000, 50 }, { TRS_OK, 100, 50 },
		{ TRS_UNRESPONSIVE, 1, 100 },
	};

	select_paths(TRS_ROUND_ROBIN, paths, ARRAY_SIZE(paths));
	assert(selection.count == 3 && !memcmp(selection.slots, (u8[]) { 1, 2, 3 }, 3));
	select_paths(TRS_MIN_INFLIGHT, paths, ARRAY_SIZE(paths));
	assert(selection.count == 2 && !memcmp(selection.slots, (u8[]) { 1, 3 }, 2));
	select_paths(TRS_MIN_LATENCY, paths, ARRAY_SIZE(paths));
	assert(selection.count == 1 && selection.slots[0] == 3);
}

static void test_min_latency(void)
{
	static const struct {
		struct path paths[2];
		unsigned int expected_slot;
	} cases[] = {
		{ { { TRS_OK, 400 }, { TRS_OK, 299 } }, 1 },
		{ { { TRS_OK, 400 }, { TRS_OK, 300 } }, 0 },
		{ { { TRS_OK, 400 }, { TRS_OK, 0 } }, 0 },
		{ { { TRS_OK, 400 }, { TRS_MARGINAL, 1 } }, 0 },
		{ { { TRS_UNRESPONSIVE, 1 }, { TRS_SLOW, 9000 } }, 1 },
	};

	for (size_t i = 0; i < ARRAY_SIZE(cases); i++) {
		select_paths(TRS_MIN_LATENCY, cases[i].paths, 2);
		assert(selection.count == 1 && selection.slots[0] == cases[i].expected_slot);
	}
}

static unsigned int get_load(const void *loads, unsigned int index)
{
	return ((const unsigned int *)loads)[index];
}

static void test_rotation(void)
{
	static const unsigned int busy[] = { 9, 0, 5 }, idle[3] = { };

	for (unsigned int cursor = 0; cursor < 9; cursor++) {
		assert(trs_select_index(TRS_ROUND_ROBIN, 3, cursor, get_load, busy) == cursor % 3);
		assert(trs_select_index(TRS_MIN_INFLIGHT, 3, cursor, get_load, idle) == cursor % 3);
	}
}

static void test_min_inflight(void)
{
	for (int round = 0; round < ROUND_COUNT; round++) {
		unsigned int count = 1 + random_below(8), cursor = random(), loads[8], index;

		for (unsigned int i = 0; i < count; i++)
			loads[i] = random_below(10);
		index = trs_select_index(TRS_MIN_INFLIGHT, count, cursor, get_load, loads);
		assert(index < count);
		for (unsigned int i = 0; i < TRS_MAX_CANDIDATES; i++)
			assert(loads[index] <= loads[(cursor + i) % count]);
	}
}

static const struct test tests[] = {
	{ "exactly the paths of the best rank are active", test_best_rank },
	{ "a lower priority is used only if its health is better", test_priority },
	{ "each policy chooses within one priority", test_policies_within_priority },
	{ "min-latency switches for a 25% lower latency", test_min_latency },
	{ "round-robin, and min-inflight when idle, use each path in turn", test_rotation },
	{ "min-inflight takes the least loaded of 4 candidates", test_min_inflight },
	{ }
};

REGISTER_SUITE("selection", tests);
