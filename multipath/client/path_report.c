// SPDX-License-Identifier: GPL-2.0-or-later
/*
 * Tells the server which paths are lost. Only the client knows whether a path was removed on
 * purpose, and a restarted server has never seen a path that is still down.
 */
#include "../../transport/handshake.h"
#include "path_report.h"
#include "request.h"

#define REPORT_INTERVAL	HZ

static void complete_report(struct trs_session_admin_cmd *admin_cmd)
{
	struct trs_session *session = admin_cmd->session;
	struct trs_path_reporter *reporter = &session->path_reporter;
	unsigned long flags;

	spin_lock_irqsave(&session->lock, flags);
	if (admin_cmd->request.op.status)
		reporter->is_due = true;
	else
		reporter->is_server_clear = !admin_cmd->payload.request.path_report.lost_count;
	reporter->is_in_flight = false;
	spin_unlock_irqrestore(&session->lock, flags);
}

void trs_path_reporter_init(struct trs_session *session)
{
	struct trs_path_reporter *reporter = &session->path_reporter;

	reporter->admin_cmd.session = session;
	reporter->admin_cmd.request.op.cmd.code = TRS_REPORT_PATHS;
	reporter->admin_cmd.done = complete_report;
	reporter->sent_at = jiffies - REPORT_INTERVAL;
	reporter->is_server_clear = true;
}

/* Clearing @is_lost always repeats the report, since a new link may reach a restarted server. */
void trs_path_set_lost(struct trs_path *path, bool is_lost)
{
	lockdep_assert_held(&path->session->lock);
	/* A temporary session tries paths that the server need not admit. */
	if (!path->session->sysfs_node)
		return;
	if (!is_lost || !path->is_lost)
		path->session->path_reporter.is_due = true;
	path->is_lost = is_lost;
}

static void list_lost_paths(struct trs_session *session, struct trs_path_report *report)
{
	char route[TRS_ROUTE_TEXT_SIZE];
	struct trs_path *path;
	size_t len = 0;

	memset(report, 0, sizeof(*report));
	list_for_each_entry(path, &session->paths, node) {
		if (!path->is_lost)
			continue;
		le32_add_cpu(&report->lost_count, 1);
		trs_format_route(&path->route, route);
		if (len + 1 + strlen(route) < sizeof(report->names))
			len += scnprintf(report->names + len, sizeof(report->names) - len, "%s%s",
					 len ? " " : "", route);
	}
}

/* Returns the link on which to send the report, or NULL. */
static struct trs_path_link *prepare_report(struct trs_session *session)
{
	struct trs_path_reporter *reporter = &session->path_reporter;
	struct trs_path_report *report = &reporter->admin_cmd.payload.request.path_report;
	struct trs_path_link *plink;

	if (!reporter->is_due || reporter->is_in_flight || !trs_session_is_live(session) ||
	    time_in_range_open(jiffies, reporter->sent_at, reporter->sent_at + REPORT_INTERVAL))
		return NULL;
	reporter->is_due = false;
	plink = rcu_dereference(session->active_paths[0]);
	if (!(plink->link.features & TRS_FEATURE_PATH_REPORT))
		return NULL;
	list_lost_paths(session, report);
	if (!report->lost_count && reporter->is_server_clear)
		return NULL;
	report->sequence = cpu_to_le32(++reporter->sequence);
	reporter->sent_at = jiffies;
	reporter->is_server_clear = false;
	reporter->is_in_flight = true;
	return plink;
}

/* Called by the monitor, which also retries a report whose link has failed. */
void trs_send_path_report(struct trs_session *session)
{
	struct trs_path_link *plink;

	rcu_read_lock();
	spin_lock_irq(&session->lock);
	plink = prepare_report(session);
	spin_unlock_irq(&session->lock);
	if (plink)
		trs_send_admin_cmd(plink, &session->path_reporter.admin_cmd);
	rcu_read_unlock();
}
