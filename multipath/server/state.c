// SPDX-License-Identifier: GPL-2.0-or-later
/* The state machine of a server's path. */
#include "lock.h"
#include "state.h"
#include "trace.h"

static bool is_valid_transition(enum trs_server_path_state from, enum trs_server_path_state to)
{
	switch (to) {
	case TRS_SERVER_PATH_AUTHENTICATING:
		return from == TRS_SERVER_PATH_CONNECTED;
	case TRS_SERVER_PATH_REJECTED:
	case TRS_SERVER_PATH_LIVE:
		return from == TRS_SERVER_PATH_CONNECTED || from == TRS_SERVER_PATH_AUTHENTICATING;
	case TRS_SERVER_PATH_FENCED:
		return from == TRS_SERVER_PATH_LIVE;
	case TRS_SERVER_PATH_CLOSED:
		/* A live path is fenced first, so that later I/O waits for its writes. */
		return from != TRS_SERVER_PATH_LIVE && from != TRS_SERVER_PATH_CLOSED;
	default:
		return false;
	}
}

/*
 * Returns false, and changes nothing, if the transition is invalid. A path that has a session
 * requires its fence_lock. Every transition but the one to FENCED requires the config lock.
 */
bool trs_server_path_set_state(struct trs_server_path *path, enum trs_server_path_state state)
{
	if (path->session)
		lockdep_assert_held(&path->session->fence_lock);
	if (state != TRS_SERVER_PATH_FENCED)
		trs_assert_config_locked();
	if (!is_valid_transition(path->state, state))
		return false;
	trace_trs_server_path_state(path, state);
	WRITE_ONCE(path->state, state);
	return true;
}
