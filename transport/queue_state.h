/* SPDX-License-Identifier: GPL-2.0-or-later */
/* The state of a connection, in any protocol. */
#ifndef TRS_QUEUE_STATE_H
#define TRS_QUEUE_STATE_H

#include <linux/spinlock.h>

struct trs_conn;

/**
 * enum trs_queue_state - the life of a connection, in this order
 * @TRS_QUEUE_CONNECTED: exists, and is being set up. The first of an RTRS link waits for the login
 * @TRS_QUEUE_LIVE: carries requests and heartbeats. Skipped if the link fails early
 * @TRS_QUEUE_STOPPED: nothing more is posted
 * @TRS_QUEUE_DRAINED: no completion can follow, and its buffers are unmapped
 */
enum trs_queue_state {
	TRS_QUEUE_CONNECTED,
	TRS_QUEUE_LIVE,
	TRS_QUEUE_STOPPED,
	TRS_QUEUE_DRAINED,
};

void trs_change_queue_state(const struct trs_conn *conn, spinlock_t *lock,
			    enum trs_queue_state *state, enum trs_queue_state new_state);

#endif
