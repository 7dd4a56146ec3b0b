/* SPDX-License-Identifier: GPL-2.0-or-later */
/*
 * A server's sessions and their paths.
 *
 * A path is one link. It is pending until its login joins it to a session, and leaves when it
 * fails, is fenced or is replaced. A session ends with its last path. Both stay allocated while any
 * of their ops does. lock.c gives the lock order.
 */
#ifndef TRS_MULTIPATH_SERVER_TYPES_H
#define TRS_MULTIPATH_SERVER_TYPES_H

#include <linux/mutex.h>
#include <linux/xarray.h>

#include "../../transport/sockaddr.h"
#include "../auth.h"
#include "../stats.h"

/**
 * enum trs_server_path_state - the lifecycle of a server's path
 * @TRS_SERVER_PATH_CONNECTED: waits for its LOGIN
 * @TRS_SERVER_PATH_AUTHENTICATING: waits for its AUTH
 * @TRS_SERVER_PATH_REJECTED: its login failed; the monitor closes it within a second
 * @TRS_SERVER_PATH_LIVE: has joined a session. Only in this state do its ops start
 * @TRS_SERVER_PATH_FENCED: later I/O waits for its submitted writes; still listed in its session
 * @TRS_SERVER_PATH_CLOSED: in no list; its session may have ended
 */
enum trs_server_path_state {
	TRS_SERVER_PATH_CONNECTED,
	TRS_SERVER_PATH_AUTHENTICATING,
	TRS_SERVER_PATH_REJECTED,
	TRS_SERVER_PATH_LIVE,
	TRS_SERVER_PATH_FENCED,
	TRS_SERVER_PATH_CLOSED,
};

struct trs_server_session {
	uuid_t uuid;
	struct trs_login_request login;
	struct trs_key *key;
	struct trs_key *next_key;	/* replaces key when a path joins with it */
	bool keeps_denied_paths;	/* its links have TRS_FEATURE_PATH_DENIAL */
	bool has_tls;			/* on all of its paths, or on none */
	const struct trs_protocol *protocol;
	atomic_t nr_admin_cmds;		/* running, except fences */
	atomic_t nr_fence_cmds;
	struct kref ref;
	void *sysfs_node;

	/* Protects its paths' states. These two change under it and the config lock together. */
	struct mutex fence_lock;
	struct list_head paths;
	struct xarray handles;		/* the upper layer's; also read under RCU */

	bool supports_path_report;
	struct trs_path_report path_report;	/* the client's latest; under fence_lock */

	/* Under the config lock. */
	struct list_head node;
	unsigned int nr_paths;
	unsigned int nr_handles;
	struct xarray requested_exports;	/* the upper layer's */
	DECLARE_BITMAP(path_indexes, TRS_MAX_LINKS);
	u64 state;
	unsigned long probe_start;	/* of a duplicate-host probe that timed out, or zero */
};

struct trs_server_path {
	struct trs_link link;
	struct trs_server_session *session;	/* set once, when it joins */
	enum trs_server_path_state state;	/* see state.c */
	u8 index;				/* unique among the paths of its session */
	bool was_denied;			/* by an open export, when it joined */
	struct trs_stats stats;
	long __percpu *inflight;
	struct trs_reservation *reservation;
	void *sysfs_node;

	struct list_head node;		/* in session->paths, or in the pending list */
	struct work_struct close_work, closed_work;
	atomic_t login_in_progress;	/* a LOGIN or AUTH is running */
	struct trs_login_request login;
	struct trs_login_response login_response;
	struct trs_key *key;
};

/* An op, with the session layer's data. */
struct trs_session_op {
	struct trs_server_op server_op;
	struct work_struct work;	/* for an admin command */
};

static inline struct trs_server_path *to_server_path(struct trs_link *link)
{
	return container_of(link, struct trs_server_path, link);
}

static inline struct trs_server_path *trs_op_path(struct trs_op *op)
{
	return to_server_path(trs_op_link(op));
}

#endif
