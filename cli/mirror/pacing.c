// SPDX-License-Identifier: GPL-2.0-or-later
/*
 * md's speed limits are absolute, and no value suits every network and disk. If applications
 * wait for the array for over a third of a resynchronisation's run, it therefore pauses for twice
 * as long. Either way they are unhindered for two thirds of the time.
 */
#include <stdio.h>

#include "mirror/array.h"
#include "mirror/pacing.h"
#include "util/deadline.h"

/* Longer than the 500 ms for which md sleeps above its limit. */
constexpr int RUN_MS = 600;
constexpr int PAUSE_MS = 2 * RUN_MS;
#define PAUSED_KIB_PER_SECOND "100"

/* Returns the total latency of the applications' requests in ms; md does not count its own. */
static uint64_t read_total_latency(const char *name, bool *has_inflight)
{
	uintmax_t read_ms = 0, write_ms = 0, inflight = 0;
	int field_count = sscanf(array_read(name, "stat"), "%*u %*u %*u %ju %*u %*u %*u %ju %ju",
				 &read_ms, &write_ms, &inflight);

	*has_inflight = field_count == 3 && inflight;
	return read_ms + write_ms;
}

static void set_paused(struct pacer *pacer, const char *name, bool is_paused)
{
	const char *limit = is_paused ? PAUSED_KIB_PER_SECOND : "system";
	enum pacer_state state = is_paused ? PACER_PAUSED : PACER_UNLIMITED;

	if (pacer->state != state &&
	    !array_write(name, "md/sync_speed_min", limit) &&
	    !array_write(name, "md/sync_speed_max", limit))
		pacer->state = state;
}

/* Returns the deadline for the next call. */
int64_t pacer_update(struct pacer *pacer, const char *mirror_name)
{
	bool has_inflight, should_pause;
	uint64_t total_latency_ms, wait_ms;

	if (!array_is_syncing(mirror_name)) {
		set_paused(pacer, mirror_name, false);
		pacer->phase_deadline = 0;
		return NO_DEADLINE;
	}
	if (get_remaining_ms(pacer->phase_deadline))
		return pacer->phase_deadline;
	total_latency_ms = read_total_latency(mirror_name, &has_inflight);
	wait_ms = total_latency_ms - pacer->total_latency_ms;
	should_pause = pacer->phase_deadline && pacer->state != PACER_PAUSED &&
		       (wait_ms > RUN_MS / 3 || (has_inflight && !wait_ms));
	set_paused(pacer, mirror_name, should_pause);
	pacer->total_latency_ms = total_latency_ms;
	pacer->phase_deadline = make_deadline(should_pause ? PAUSE_MS : RUN_MS);
	return pacer->phase_deadline;
}
