// SPDX-License-Identifier: GPL-2.0-or-later
#include "blkdev/server/cache_policy.h"
#include "selftests/unit/unit.h"

/* The bound of docs/failover.md, in ticks after the second in which a write completed. */
#define MAX_TICKS	4

struct cache {
	struct trs_flush_timer timer;
	struct trs_cache_sample sample;
	s64 last_started;
	unsigned int unflushed_age;	/* of the oldest unflushed write, in ticks */
};

static bool has_unflushed_write(const struct cache *cache)
{
	return cache->sample.last_required > cache->sample.last_completed;
}

static void complete_write(struct cache *cache)
{
	cache->sample.last_required = cache->last_started + 1;
	cache->sample.idle_ticks = 0;
	cache->sample.is_dirty = true;
}

static void flush_cache(struct cache *cache)
{
	cache->sample.last_completed = ++cache->last_started;
	cache->unflushed_age = 0;
}

static enum trs_cache_action run_tick(struct cache *cache)
{
	cache->sample.idle_ticks++;
	cache->unflushed_age += has_unflushed_write(cache);
	return trs_decide_cache_action(&cache->timer, &cache->sample);
}

static void apply_action(struct cache *cache, enum trs_cache_action action)
{
	if (action == TRS_CACHE_FLUSH)
		flush_cache(cache);
	else if (action == TRS_CACHE_MARK_CLEAN)
		cache->sample.is_dirty = false;
}

/* One character a second. Events: a write, a client's flush, or both (b). Actions: Flush, Clean. */
static void test_timelines(void)
{
	static const struct {
		const char *events, *actions;
	} rows[] = {
		{ "..........", ".........." },
		{ "w.........", "...FC....." },
		{ "wwwwwwwww.", "...F...F.." },
		{ "wf........", "...C......" },
		{ "bbbbbb....", "........C." },
		{ "w.fw......", "......FC.." },
	};

	for (auto row = rows; row < rows + ARRAY_SIZE(rows); row++) {
		struct cache cache = {};

		for (int second = 0; row->events[second]; second++) {
			if (strchr("wb", row->events[second]))
				complete_write(&cache);
			if (strchr("fb", row->events[second]))
				flush_cache(&cache);
			enum trs_cache_action action = run_tick(&cache);

			assert(".FC"[action] == row->actions[second]);
			apply_action(&cache, action);
		}
	}
}

static void test_stalled_flush(void)
{
	struct cache cache = {};

	complete_write(&cache);
	for (int tick = 1; tick < 100; tick++)
		assert(run_tick(&cache) ==
		       (tick < MAX_TICKS ? TRS_CACHE_NO_ACTION : TRS_CACHE_FLUSH));
}

static void test_random_workloads(void)
{
	struct cache cache = {};

	for (int tick = 0; tick < 200000; tick++) {
		for (int event = 0; event < 2; event++) {
			if (!random_below(6))
				complete_write(&cache);
			if (!random_below(12))
				flush_cache(&cache);
		}
		enum trs_cache_action action = run_tick(&cache);

		assert((action == TRS_CACHE_FLUSH) == (cache.unflushed_age >= MAX_TICKS));
		if (action == TRS_CACHE_MARK_CLEAN)
			assert(!has_unflushed_write(&cache) &&
			       cache.sample.idle_ticks >= MAX_TICKS);
		apply_action(&cache, action);
		assert(!cache.sample.is_dirty || cache.sample.idle_ticks <= MAX_TICKS);
	}
}

static const struct test tests[] = {
	{ "a write is flushed, and an idle export is marked clean, on time", test_timelines },
	{ "the metadata stays dirty while a flush has not completed", test_stalled_flush },
	{ "the server flushes exactly when a write reaches the age limit", test_random_workloads },
	{}
};

REGISTER_SUITE("write-cache", tests);
