// SPDX-License-Identifier: GPL-2.0-or-later
/*
 * Fencing a path: none of its ops starts any more, and later I/O waits for its submitted writes.
 *
 * Both steps happen under the session's fence_lock, so whoever finds a path fenced knows that its
 * writes are counted. A FENCE needs no other lock; the path's close_work removes it later.
 */
#include "fence.h"
#include "lock.h"
#include "ops.h"
#include "state.h"
#include "trace.h"

/* Does nothing if @path is fenced already. */
void trs_fence_path(struct trs_server_path *path)
{
	lockdep_assert_held(&path->session->fence_lock);
	if (trs_server_path_set_state(path, TRS_SERVER_PATH_FENCED))
		trs_server_events->path_fenced(path->session);
}

/* Runs a FENCE that arrived on @path. */
int trs_handle_fence(struct trs_server_path *path, const struct trs_fence *fence)
{
	struct trs_server_session *session = path->session;
	struct trs_server_path *target;
	int err;

	trs_assert_config_unlocked();
	mutex_lock(&session->fence_lock);
	list_for_each_entry(target, &session->paths, node) {
		if (trs_server_path_is_live(path) &&
		    uuid_equal(&target->link.name.path, &fence->path) &&
		    target->link.name.generation == le16_to_cpu(fence->generation)) {
			trs_link_fail(&target->link, -ECANCELED, "fenced by the client");
			trs_fence_path(target);
		}
	}
	/* Unless @path is live, its session may have ended, and another may have the same UUID. */
	err = trs_server_path_is_live(path) ? 0 : -EAGAIN;
	mutex_unlock(&session->fence_lock);
	trace_trs_server_fence(path, fence, err);
	return err;
}
