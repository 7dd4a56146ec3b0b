// SPDX-License-Identifier: GPL-2.0-or-later
/*
 * The links that each disk's export denies.
 *
 * The server enforces its allow lists, so this state only keeps requests off those links. If it is
 * outdated, a request returns -ESTALE, and the response to the disk's next OPEN corrects it.
 */
#include "denial.h"
#include "policy.h"

void trs_set_disk_restricted(struct trs_session *session, struct trs_session_disk *session_disk,
			     bool is_restricted)
{
	lockdep_assert_held(&session->lock);
	if (is_restricted == session_disk->is_restricted)
		return;
	WRITE_ONCE(session_disk->is_restricted, is_restricted);
	WRITE_ONCE(session->nr_restricted_disks,
		   session->nr_restricted_disks + (is_restricted ? 1 : -1));
}

/**
 * trs_session_set_denied_links() - store the links that a disk's export denies
 * @session: the session
 * @session_disk: the disk
 * @response: to a successful OPEN or QUERY
 * @keeps_denials: only add to the denied links
 *
 * Context: Process context. Takes session->lock.
 */
void trs_session_set_denied_links(struct trs_session *session,
				  struct trs_session_disk *session_disk,
				  const struct trs_admin_response *response, bool keeps_denials)
{
	DECLARE_BITMAP(denied_links, TRS_MAX_LINKS) = { };
	unsigned int index;

	if (READ_ONCE(session->protocol) != &trs_native_protocol)
		return;
	for (index = 0; index < TRS_MAX_LINKS; index++)
		__assign_bit(index, denied_links,
			     le32_to_cpu(response->denied_links[index / 32]) & BIT(index % 32));
	spin_lock_irq(&session->lock);
	if (keeps_denials)
		bitmap_or(denied_links, denied_links, session_disk->denied_links, TRS_MAX_LINKS);
	for (index = 0; index < ARRAY_SIZE(denied_links); index++)
		WRITE_ONCE(session_disk->denied_links[index], denied_links[index]);
	trs_set_disk_restricted(session, session_disk, !bitmap_empty(denied_links, TRS_MAX_LINKS));
	if (session_disk->is_restricted)
		trs_update_active_paths(session);
	spin_unlock_irq(&session->lock);
}

/*
 * For a link that is about to become live. Its login does not say which export denies it, and with
 * @has_state_changed its index may be one of a new session on the server. The caller notifies the
 * disks.
 */
void trs_deny_link_until_queried(struct trs_path_link *plink, bool has_state_changed)
{
	struct trs_session *session = plink->path->session;
	struct trs_session_disk *session_disk;

	list_for_each_entry(session_disk, &session->disks, node) {
		if (plink->admission.is_denied ||
		    (has_state_changed && session_disk->is_restricted)) {
			set_bit(plink->admission.index, session_disk->denied_links);
			trs_set_disk_restricted(session, session_disk, true);
		}
	}
}

/**
 * trs_session_list_denied_paths() - visit the connected paths that a disk's export denies
 * @session: the session
 * @session_disk: the disk
 * @visit: receives the name of each path, which is valid only during the call
 * @context: the first argument of @visit
 *
 * Context: Process context. @visit runs under session->lock, with interrupts disabled.
 */
void trs_session_list_denied_paths(struct trs_session *session,
				   const struct trs_session_disk *session_disk,
				   void (*visit)(void *context, const char *path), void *context)
{
	char text[TRS_ROUTE_TEXT_SIZE];
	struct trs_path *path;

	spin_lock_irq(&session->lock);
	list_for_each_entry(path, &session->paths, node) {
		if (trs_path_is_live(path) && trs_is_link_denied(session_disk, path->link))
			visit(context, trs_format_route(&path->route, text));
	}
	spin_unlock_irq(&session->lock);
}

/* Moves the I/O of one restricted disk from @batch to @ops, and returns that disk or NULL. */
struct trs_session_disk *trs_take_restricted_requests(struct list_head *batch,
						      struct list_head *ops)
{
	struct trs_session_disk *found = NULL;
	struct trs_op *op, *next;

	INIT_LIST_HEAD(ops);
	list_for_each_entry_safe(op, next, batch, node) {
		struct trs_session_disk *session_disk = to_request(op)->session_disk;

		if (op->admin_cmd)
			continue;
		if (!found && READ_ONCE(session_disk->is_restricted))
			found = session_disk;
		if (session_disk == found)
			list_move_tail(&op->node, ops);
	}
	return found;
}
