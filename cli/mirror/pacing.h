/* SPDX-License-Identifier: GPL-2.0-or-later */
#ifndef TRSCTL_MIRROR_PACING_H
#define TRSCTL_MIRROR_PACING_H

#include <stdint.h>

enum pacer_state { PACER_UNKNOWN, PACER_UNLIMITED, PACER_PAUSED };

/* Limits the share of time in which an array resynchronises. Zero is the initial state. */
struct pacer {
	enum pacer_state state;
	int64_t phase_deadline;
	uint64_t total_latency_ms;	/* of the array's requests, when the phase began */
};

int64_t pacer_update(struct pacer *pacer, const char *mirror_name);

#endif
