// SPDX-License-Identifier: GPL-2.0-or-later
/* The events of a server's paths and sessions. */
#include "../../transport/event.h"
#include "events.h"

static struct trs_event make_event(const struct trs_server_session *session, const char *name,
				   const char *cause, enum trs_event_class class)
{
	return (struct trs_event) {
		.name = name,
		.cause = cause,
		.class = class,
		.session = session->login.sessname,
		.hostname = session->login.hostname,
		.host_id = &session->login.host_id,
	};
}

static void emit_path_event(const struct trs_server_path *path, const char *name,
			    const char *cause, const char *message)
{
	struct trs_event event = make_event(path->session, name, cause, TRS_EVENT_PATH_STATE);
	char route[TRS_ROUTE_TEXT_SIZE];

	event.path = trs_format_route(&path->link.route, route);
	trs_emit_event(TRS_EVENT_SERVER, &event, "%s", message);
}

void trs_server_emit_path_up(const struct trs_server_path *path)
{
	emit_path_event(path, "path_up", "connected", "");
}

/* Call before the path is fenced for its close: until then only the client can have fenced it. */
void trs_server_emit_path_down(const struct trs_server_path *path)
{
	int err = trs_link_error(&path->link);

	emit_path_event(path, "path_down",
			READ_ONCE(path->state) == TRS_SERVER_PATH_FENCED ?
			"fenced" : trs_get_path_down_cause(err),
			err ? path->link.last_error.text : "");
}

void trs_server_emit_no_path(const struct trs_server_session *session)
{
	struct trs_event event = make_event(session, "no_path", "paths_down",
					    TRS_EVENT_SESSION_STATE);

	trs_emit_event(TRS_EVENT_SERVER, &event, "the client had %u exports open",
		       session->nr_handles);
}

void trs_server_emit_lost_paths(const struct trs_server_session *session)
{
	const struct trs_path_report *report = &session->path_report;
	struct trs_event event = make_event(session, "lost_paths_changed",
					    report->lost_count ? "degraded" : "recovered",
					    TRS_EVENT_PATH_STATE);

	trs_emit_event(TRS_EVENT_SERVER, &event, "lost paths: %u%s%s",
		       le32_to_cpu(report->lost_count), report->names[0] ? ", " : "",
		       report->names);
}
