/* SPDX-License-Identifier: GPL-2.0-or-later */
/* A path's counters. They are per CPU and monotonic. */
#ifndef TRS_COUNTERS_H
#define TRS_COUNTERS_H

#include <linux/percpu.h>

#include "command.h"

enum trs_counter {
	TRS_READS,
	TRS_READ_BYTES,
	TRS_WRITES,
	TRS_WRITE_BYTES,
	TRS_OTHER_OPS,
	TRS_ERRORS,
	TRS_NR_OP_COUNTERS,

	TRS_MESSAGES_SENT = TRS_NR_OP_COUNTERS,
	TRS_MESSAGES_RECEIVED,
	TRS_CREDIT_STALLS,
	TRS_SEND_QUEUE_STALLS,
	TRS_DIGEST_ERRORS,
	TRS_NR_SERVER_COUNTERS,

	TRS_FAILOVERS = TRS_NR_SERVER_COUNTERS,
	TRS_RECONNECTS,
	TRS_RECONNECT_FAILURES,
	TRS_RETRIES,
	TRS_FENCES,
	TRS_REGISTRATIONS,
	TRS_POLLED,
	TRS_NR_COUNTERS
};

struct trs_counters {
	u64 count[TRS_NR_COUNTERS];
};

static inline void trs_count(struct trs_counters __percpu *counters, enum trs_counter counter,
			     u64 amount)
{
	this_cpu_add(counters->count[counter], amount);
}

#endif
