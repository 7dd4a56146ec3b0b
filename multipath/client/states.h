/* SPDX-License-Identifier: GPL-2.0-or-later */
/* The client's states. All change under session->lock, and only in state.c. */
#ifndef TRS_CLIENT_STATES_H
#define TRS_CLIENT_STATES_H

enum trs_session_state {
	TRS_SESSION_QUEUEING,		/* no path is up, or a failed write is unfenced */
	TRS_SESSION_LIVE,
	TRS_SESSION_DELETING,
};

/* path->work runs once for each entry to CONNECTING or DISCONNECTING, and ends that state. */
enum trs_path_state {
	TRS_PATH_DISCONNECTED,
	TRS_PATH_CONNECTING,
	TRS_PATH_LIVE,
	TRS_PATH_DISCONNECTING,
};

enum trs_path_admin_state {
	TRS_ADMIN_DISABLED,
	TRS_ADMIN_ENABLED,		/* the only state in which the path connects */
	TRS_ADMIN_DRAINING,		/* being removed: its requests may still complete */
	TRS_ADMIN_DELETING,
};

enum trs_fence_state {
	TRS_FENCE_NONE,
	TRS_FENCE_REQUIRED,		/* the link has lost a request */
	TRS_FENCE_IN_FLIGHT,
	TRS_FENCE_DONE,
	TRS_FENCE_CANCELLED,		/* the session was deleted first */
};

#endif
