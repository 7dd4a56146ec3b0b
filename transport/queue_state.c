// SPDX-License-Identifier: GPL-2.0-or-later
/* The transitions of a connection's state. */
#include "queue_state.h"
#include "trace.h"

/**
 * trs_change_queue_state() - advance the state of a connection
 * @conn: the connection
 * @lock: protects @state
 * @state: its current state
 * @new_state: ignored unless it is later, since an error can stop a connection at any time
 *
 * Context: The caller holds @lock.
 */
void trs_change_queue_state(const struct trs_conn *conn, spinlock_t *lock,
			    enum trs_queue_state *state, enum trs_queue_state new_state)
{
	lockdep_assert_held(lock);
	if (new_state <= *state ||
	    WARN_ON_ONCE(new_state == TRS_QUEUE_DRAINED && *state != TRS_QUEUE_STOPPED))
		return;
	trace_trs_queue_state(conn, *state, new_state);
	*state = new_state;
}
EXPORT_SYMBOL_GPL(trs_change_queue_state);
