/* SPDX-License-Identifier: GPL-2.0-or-later */
#ifndef TRS_MULTIPATH_SERVER_OPS_H
#define TRS_MULTIPATH_SERVER_OPS_H

#include "types.h"

struct trs_link_request;

/**
 * struct trs_server_events - what the session layer calls in the block layer
 * @op_size: of the structure that embeds &struct trs_session_op at its start
 * @io: starts an I/O request, which must end in trs_send_reply()
 * @fetched: the transfer that trs_op_fetch() started has ended with op->status
 * @free_op: releases what the block layer holds for an op
 * @admin_cmd: runs an OPEN, QUERY or CLOSE, and returns its status
 * @may_connect: returns 0 if the login of a new link could succeed
 * @find_key: returns the key with that name, without a reference, or NULL
 * @may_join: returns 0 if a path may join a session, which is NULL for a first path
 * @path_joining: a path has its index, and is about to become live
 * @session_ended: the session has lost its last path
 * @path_fenced: a path of the session is no longer live. Later I/O must wait for its writes
 *
 * Context: @io, @fetched and @free_op must not sleep. @admin_cmd runs in a worker with no lock
 * held. @path_fenced runs under the session's fence_lock, and must not need the config lock. The
 * others run under the config lock.
 */
struct trs_server_events {
	size_t op_size;

	void (*io)(struct trs_server_session *session, struct trs_op *op);
	void (*fetched)(struct trs_op *op);
	void (*free_op)(struct trs_op *op);
	int (*admin_cmd)(struct trs_server_path *path, struct trs_op *op, struct trs_error *error);

	int (*may_connect)(const struct trs_link_request *request, struct trs_error *error);
	struct trs_key *(*find_key)(const char *name);
	int (*may_join)(struct trs_server_session *session, const struct trs_server_path *path,
			struct trs_error *error);
	void (*path_joining)(struct trs_server_session *session, struct trs_server_path *path);
	void (*session_ended)(struct trs_server_session *session);
	void (*path_fenced)(struct trs_server_session *session);
};

/**
 * struct trs_server_sysfs_ops - add and remove the sysfs nodes of sessions and paths
 * @session_added: returns 0, or an errno that fails the login
 * @session_removed: called after the session's last @path_removed
 * @path_added: returns 0, or an errno that closes the path
 * @path_removed: also called after @path_added has failed
 *
 * Context: Under the config lock, so no attribute of these nodes may need that lock.
 */
struct trs_server_sysfs_ops {
	int (*session_added)(struct trs_server_session *session);
	void (*session_removed)(struct trs_server_session *session);
	int (*path_added)(struct trs_server_path *path);
	void (*path_removed)(struct trs_server_path *path);
};

extern const struct trs_server_events *trs_server_events;
extern const struct trs_server_sysfs_ops *trs_server_sysfs_ops;

#endif
