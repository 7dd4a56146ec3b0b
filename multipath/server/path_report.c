// SPDX-License-Identifier: GPL-2.0-or-later
/* The paths that a client reports as lost. The server only displays them. */
#include "../../transport/handshake.h"
#include "events.h"
#include "path_report.h"
#include "state.h"

/* Runs a REPORT_PATHS that arrived on @path. */
int trs_handle_path_report(struct trs_server_path *path, const struct trs_path_report *report)
{
	struct trs_server_session *session = path->session;
	struct trs_path_report *stored = &session->path_report;
	bool has_changed;
	int err;

	if (!(path->link.features & TRS_FEATURE_PATH_REPORT))
		return trs_link_fail(&path->link, -EPROTO,
				     "REPORT_PATHS on a link that lacks its feature");
	mutex_lock(&session->fence_lock);
	/* Unless @path is live, its session may have ended. */
	err = trs_server_path_is_live(path) ? 0 : -EAGAIN;
	if (!err && le32_to_cpu(report->sequence) > le32_to_cpu(stored->sequence)) {
		has_changed = report->lost_count != stored->lost_count ||
			      strcmp(report->names, stored->names);
		*stored = *report;
		if (has_changed)
			trs_server_emit_lost_paths(session);
	}
	mutex_unlock(&session->fence_lock);
	return err;
}

/**
 * trs_get_path_report() - copy a client's latest report
 * @session: the client's session
 * @report: receives the report, which is zeroed if there has been none
 *
 * Context: Process context. Takes session->fence_lock.
 */
void trs_get_path_report(struct trs_server_session *session, struct trs_path_report *report)
{
	mutex_lock(&session->fence_lock);
	*report = session->path_report;
	mutex_unlock(&session->fence_lock);
}
