// SPDX-License-Identifier: GPL-2.0-or-later
/* The events of a client's paths and sessions. */
#include "../../transport/event.h"
#include "events.h"

/* A temporary session is not in sysfs, and users know nothing of it. */
static bool is_session_visible(const struct trs_session *session)
{
	return session->sysfs_node;
}

/* For a path that has entered or left TRS_PATH_LIVE. */
void trs_emit_path_event(const struct trs_path *path)
{
	const struct trs_link *link = &path->link->link;
	char route[TRS_ROUTE_TEXT_SIZE];
	struct trs_event event = {
		.class = TRS_EVENT_PATH_STATE,
		.session = path->session->login.sessname,
		.path = trs_format_route(&path->route, route),
	};

	if (!is_session_visible(path->session))
		return;
	if (trs_path_is_live(path)) {
		event.name = "path_up";
		event.cause = "connected";
		trs_emit_event(TRS_EVENT_CLIENT, &event, "%u of %u paths are up",
			       path->session->nr_up, path->session->nr_paths);
	} else {
		event.name = "path_down";
		event.cause = trs_get_path_down_cause(link->error);
		trs_emit_event(TRS_EVENT_CLIENT, &event, "%s", link->last_error.text);
	}
}

/* For a session whose state has changed. Its first connect ends no outage. */
void trs_emit_session_event(struct trs_session *session)
{
	struct trs_event event = {
		.class = TRS_EVENT_SESSION_STATE,
		.session = session->login.sessname,
	};

	lockdep_assert_held(&session->lock);
	if (!is_session_visible(session))
		return;
	if (session->state == TRS_SESSION_QUEUEING) {
		event.name = "no_path";
		event.cause = session->nr_active_paths ? "unfenced_write" : "paths_down";
		trs_emit_event(TRS_EVENT_CLIENT, &event, "I/O waits until %s",
			       session->nr_active_paths ? "the server has fenced a failed write" :
							  "a path is up");
	} else if (session->state == TRS_SESSION_LIVE && session->has_no_path) {
		event.name = "path_restored";
		event.cause = "connected";
		trs_emit_event(TRS_EVENT_CLIENT, &event, "the outage lasted %u ms",
			       jiffies_to_msecs(jiffies - session->down_at));
	}
	session->has_no_path = session->state == TRS_SESSION_QUEUEING;
}
