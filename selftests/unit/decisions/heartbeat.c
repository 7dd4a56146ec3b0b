// SPDX-License-Identifier: GPL-2.0-or-later
#include <linux/jiffies.h>

#include "multipath/client/decisions/heartbeat.h"
#include "selftests/unit/unit.h"
#include "transport/constants.h"

#define NEVER	UINT_MAX

/* A path with one request in flight, on one queue pair. */
struct path {
	struct trs_heartbeat heartbeat;
	struct trs_queue_heartbeat queue;
	struct trs_path_sample sample;
	unsigned long queue_activity;
	bool is_silent, is_queue_silent;
	unsigned int ping_count;
	bool has_failed;
};

static struct path paths[TRS_MAX_PATHS];
static struct trs_heartbeat_pass pass;

static void update_path(struct path *path)
{
	enum trs_heartbeat_action action;

	trs_queue_heartbeat_update(&path->queue, &path->heartbeat, path->queue_activity,
				   path->sample.requests, pass.elapsed_ms);
	path->has_failed |= path->queue.overdue_ms >=
			    trs_get_queue_timeout_ms(&path->heartbeat, &path->sample, &pass);
	action = trs_heartbeat_update(&path->heartbeat, &path->sample, &pass);
	path->ping_count += action == TRS_HEARTBEAT_PING;
	path->has_failed |= action == TRS_HEARTBEAT_FAIL;
}

/* Runs the monitor @delay_ms after its previous pass. */
static void run_pass(unsigned int delay_ms)
{
	unsigned long last_pass_at = pass.now;

	pass.now += msecs_to_jiffies(delay_ms);
	pass.elapsed_ms = trs_heartbeat_get_elapsed_ms(last_pass_at, false, pass.now);
	pass.idle_pings = 0;
	for (struct path *path = paths; path < paths + pass.nr_paths; path++) {
		if (path->is_silent)
			continue;
		path->sample.last_activity = pass.now;
		pass.last_activity = pass.now;
		if (!path->is_queue_silent)
			path->queue_activity = pass.now;
	}
	for (unsigned int i = 0; i < pass.nr_paths; i++)
		update_path(&paths[i]);
}

/* jiffies wraps around 60 ms later. */
static void set_up_session(unsigned int nr_paths)
{
	pass = (struct trs_heartbeat_pass) {
		.now = -msecs_to_jiffies(80),
		.suspect_at = -2UL * HZ,
		.heartbeat_timeout_ms = TRS_DEFAULT_HEARTBEAT_TIMEOUT_MS,
		.last_path_timeout_ms = trs_get_last_path_timeout_ms(TRS_UNLIMITED),
		.nr_paths = nr_paths,
		.nr_up = nr_paths,
	};
	for (unsigned int i = 0; i < nr_paths; i++)
		paths[i] = (struct path) { .sample = { .requests = 1, .latency_us = 100 } };
	run_pass(TRS_TICK_MS);
}

/* Returns the milliseconds until *@condition is true, or NEVER after @limit_ms. */
static unsigned int run_until(const bool *condition, unsigned int limit_ms)
{
	for (unsigned int ms = TRS_TICK_MS; ms <= limit_ms; ms += TRS_TICK_MS) {
		run_pass(TRS_TICK_MS);
		if (*condition)
			return ms;
	}
	return NEVER;
}

static void run_for(unsigned int ms)
{
	run_until(&(bool){ false }, ms);
}

static void set_all_silent(bool is_silent)
{
	for (unsigned int i = 0; i < pass.nr_paths; i++)
		paths[i].is_silent = is_silent;
}

static void test_detection_time(void)
{
	/* 40 ms until the heartbeat, then the timeout, rounded up to a whole tick. */
	static const struct {
		unsigned int timeout_ms, bytes, timeout_count, expected_ms;
	} cases[] = {
		{ 150, 0, 0, 200 },
		{ 50, 0, 0, 100 },
		{ 5000, 0, 0, 5040 },
		{ 150, 100 * 1024, 0, 300 },
		{ 150, 10 * 1024 * 1024, 0, 1100 },
		{ 150, 0, 1, 200 },
		{ 150, 0, 2, 340 },
		{ 150, 0, 5, 2440 },
	};

	for (size_t i = 0; i < ARRAY_SIZE(cases); i++) {
		set_up_session(2);
		pass.heartbeat_timeout_ms = cases[i].timeout_ms;
		paths[0].sample.bytes = cases[i].bytes;
		paths[0].sample.timeout_count = cases[i].timeout_count;
		paths[0].is_silent = true;
		assert(run_until(&paths[0].has_failed, 10000) == cases[i].expected_ms);
		assert(paths[0].ping_count == 2);
		assert(!paths[1].has_failed);
	}
}

static void test_unresponsive_path(void)
{
	set_up_session(2);
	paths[0].is_silent = true;
	assert(run_until(&paths[0].heartbeat.unresponsive, 1000) == 100);
	assert(pass.suspect_at == pass.now);
	paths[0].is_silent = false;
	run_pass(TRS_TICK_MS);
	assert(!paths[0].heartbeat.unresponsive && !paths[0].has_failed);
}

static void test_repeated_ping(void)
{
	static const unsigned int timeouts_ms[] = { TRS_MIN_HEARTBEAT_TIMEOUT_MS, 150, 600 };

	for (size_t i = 0; i < ARRAY_SIZE(timeouts_ms); i++) {
		set_up_session(2);
		pass.heartbeat_timeout_ms = timeouts_ms[i];
		paths[0].is_silent = true;
		run_until(&paths[0].heartbeat.unresponsive, 1000);
		assert(paths[0].ping_count == 2 && !paths[0].has_failed);
		paths[0].is_silent = false;
		assert(run_until(&paths[0].has_failed, 2000) == NEVER);
	}
}

static void test_last_path_timeout(void)
{
	static const struct {
		int no_path_timeout;
		unsigned int expected_ms;
	} cases[] = {
		{ TRS_UNLIMITED, 5040 }, { 0, 1040 }, { 2, 2040 }, { TRS_MAX_TIMEOUT, 5040 },
	};

	for (size_t i = 0; i < ARRAY_SIZE(cases); i++) {
		for (unsigned int nr_paths = 1; nr_paths <= 2; nr_paths++) {
			set_up_session(nr_paths);
			pass.last_path_timeout_ms =
				trs_get_last_path_timeout_ms(cases[i].no_path_timeout);
			set_all_silent(true);
			assert(run_until(&paths[0].has_failed, 10000) == cases[i].expected_ms);
		}
	}
}

static void test_shared_pauses(void)
{
	for (int round = 0; round < 300; round++) {
		set_up_session(2 + random_below(7));
		set_all_silent(true);
		run_for(200 + random_below(4600));
		/* The paths resume up to 40 ms apart. */
		paths[random_below(pass.nr_paths)].is_silent = false;
		run_for(random_below(60));
		set_all_silent(false);
		run_for(100);
		for (unsigned int i = 0; i < pass.nr_paths; i++)
			assert(!paths[i].has_failed);
	}
}

static void test_late_monitor(void)
{
	set_up_session(2);
	paths[0].is_silent = true;
	run_for(40);
	for (int i = 0; i < 4; i++)
		run_pass(10000);
	assert(paths[0].heartbeat.overdue_ms == 1 + 4 * 30);
	assert(!paths[0].has_failed);
}

static void test_recovered_delay(void)
{
	set_up_session(2);
	paths[0].is_silent = true;
	run_for(160);
	paths[0].is_silent = false;
	run_pass(TRS_TICK_MS);
	assert(paths[0].heartbeat.max_gap_ms == 121);
	paths[0].is_silent = true;
	assert(run_until(&paths[0].has_failed, 1000) == 440);
	for (int i = 0; i < 121; i++)
		trs_heartbeat_decay_gap(&paths[0].heartbeat);
	assert(!paths[0].heartbeat.max_gap_ms);

	set_up_session(2);
	set_all_silent(true);
	run_for(1000);
	set_all_silent(false);
	run_pass(TRS_TICK_MS);
	assert(!paths[0].heartbeat.max_gap_ms);
}

static void test_reset(void)
{
	struct trs_heartbeat heartbeat = { .overdue_ms = 161, .unresponsive = true };

	trs_heartbeat_reset(&heartbeat, true);
	assert(heartbeat.max_gap_ms == 161 && !heartbeat.overdue_ms && !heartbeat.unresponsive);
	heartbeat.overdue_ms = 5000;
	trs_heartbeat_reset(&heartbeat, true);
	assert(heartbeat.max_gap_ms == 250);
	heartbeat.overdue_ms = 5000;
	trs_heartbeat_reset(&heartbeat, false);
	assert(!heartbeat.max_gap_ms);
}

static void set_up_idle_session(unsigned int nr_paths)
{
	set_up_session(nr_paths);
	set_all_silent(true);
	for (unsigned int i = 0; i < nr_paths; i++)
		paths[i].sample.requests = 0;
}

static unsigned int count_pings(void)
{
	unsigned int count = 0;

	for (unsigned int i = 0; i < pass.nr_paths; i++)
		count += paths[i].ping_count;
	return count;
}

static void assert_first_pings(unsigned int expected_ms, unsigned int expected_count)
{
	run_for(expected_ms - TRS_TICK_MS);
	assert(!count_pings());
	run_pass(TRS_TICK_MS);
	assert(count_pings() == expected_count);
}

static void test_idle_pings(void)
{
	set_up_idle_session(2);
	assert_first_pings(1000, 2);

	set_up_idle_session(2);
	pass.suspect_at = pass.now;
	assert_first_pings(100, 2);

	set_up_idle_session(2);
	paths[0].sample.has_high_latency = true;
	assert_first_pings(260, 1);

	set_up_idle_session(TRS_MAX_PATHS);
	assert_first_pings(TRS_MAX_PATHS * 40, 8);
}

static void test_silent_queue(void)
{
	static const struct {
		unsigned int nr_paths, latency_us, expected_ms;
	} cases[] = { { 2, 100, 800 }, { 2, 100000, 1000 }, { 1, 100, 5040 } };

	for (size_t i = 0; i < ARRAY_SIZE(cases); i++) {
		set_up_session(cases[i].nr_paths);
		paths[0].sample.latency_us = cases[i].latency_us;
		paths[0].is_queue_silent = true;
		assert(run_until(&paths[0].queue.ping_due, 1000) == 40);
		assert(40 + run_until(&paths[0].has_failed, 10000) == cases[i].expected_ms);
	}
}

static void test_idle_queue(void)
{
	set_up_session(2);
	paths[0].sample.requests = 0;
	paths[0].is_queue_silent = true;
	assert(run_until(&paths[0].queue.ping_due, 10000) == NEVER);
	assert(!paths[0].has_failed);
}

static const struct test tests[] = {
	{ "a silent path fails at an exact time", test_detection_time },
	{ "a path is unresponsive after a third of the timeout", test_unresponsive_path },
	{ "an unresponsive path gets a second ping before it fails", test_repeated_ping },
	{ "with no response on any path the timeout is 1 s to 5 s", test_last_path_timeout },
	{ "a pause of all paths fails none", test_shared_pauses },
	{ "a late monitor pass counts as 30 ms", test_late_monitor },
	{ "only a delay of one path extends its timeout", test_recovered_delay },
	{ "a new link inherits a bounded gap", test_reset },
	{ "idle paths are pinged at their intervals, 8 in a pass", test_idle_pings },
	{ "a silent queue pair fails its path at an exact time", test_silent_queue },
	{ "a queue pair with no requests has no heartbeat", test_idle_queue },
	{ }
};

REGISTER_SUITE("heartbeat", tests);
