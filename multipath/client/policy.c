// SPDX-License-Identifier: GPL-2.0-or-later
/*
 * Path selection for a batch.
 *
 * Paths are ranked on every state change, and the best are published in session->active_paths. That
 * array is rewritten in place, so recovery allocates nothing. A reader may see a mix of old and new
 * entries; RCU protects each link, and a failed link rejects the batch.
 */
#include <linux/random.h>

#include "path.h"
#include "policy.h"
#include "state.h"

static void add_candidate(struct trs_selection *selection, const struct trs_path *path)
{
	enum trs_path_admin_state admin_state = READ_ONCE(path->admin_state);
	struct trs_candidate candidate = {
		.slot = path->slot,
		.health = trs_path_get_health(path),
		.priority = READ_ONCE(path->priority),
		.baseline_us = READ_ONCE(path->latency.baseline_us),
	};

	if (admin_state != TRS_ADMIN_DRAINING && admin_state != TRS_ADMIN_DELETING)
		trs_selection_add_path(selection, &candidate);
}

static void select_active_paths(struct trs_session *session, struct trs_selection *selection)
{
	struct trs_path *path;

	trs_selection_init(selection, session->policy);
	list_for_each_entry(path, &session->paths, node)
		add_candidate(selection, path);
}

/* Writes only what has changed, since each batch reads these cache lines. */
void trs_update_active_paths(struct trs_session *session)
{
	struct trs_selection selection;
	struct trs_path_link *plink;
	u32 max_io = TRS_MAX_IO;
	unsigned int i;

	lockdep_assert_held(&session->lock);
	select_active_paths(session, &selection);
	for (i = 0; i < selection.count; i++) {
		plink = rcu_dereference_protected(session->by_slot[selection.slots[i]],
						  lockdep_is_held(&session->lock));
		if (rcu_access_pointer(session->active_paths[i]) != plink)
			rcu_assign_pointer(session->active_paths[i], plink);
		max_io = min(max_io, plink->link.max_io);
	}
	/* A restricted disk may use any path. */
	if (session->nr_restricted_disks)
		max_io = session->max_io;
	if (max_io != session->active_max_io)
		WRITE_ONCE(session->active_max_io, max_io);
	if (selection.count != session->nr_active_paths) {
		/* Pairs with trs_select_path(). */
		smp_store_release(&session->nr_active_paths, selection.count);
	}
	WRITE_ONCE(session->active_priority, selection.priority);
	trs_session_update_state(session);
}

static unsigned int get_link_load(const struct trs_submit_queue *submit_queue,
				  const struct trs_path_link *plink)
{
	const struct trs_load *load =
		&plink->load[trs_get_queue_conn(submit_queue->session, plink, submit_queue->index)];

	return atomic_read(&load->sectors) + atomic_read(&load->requests);
}

static unsigned int get_queue_load(const void *context, unsigned int index)
{
	const struct trs_submit_queue *submit_queue = context;

	return get_link_load(submit_queue,
			     rcu_dereference(submit_queue->session->active_paths[index]));
}

/* In an RCU read section. A race on the cursor only skips or repeats one path. */
struct trs_path_link *trs_select_path(struct trs_submit_queue *submit_queue)
{
	struct trs_session *session = submit_queue->session;
	/* Pairs with trs_update_active_paths(). */
	unsigned int count = smp_load_acquire(&session->nr_active_paths), cursor, index;

	if (!count)
		return NULL;
	cursor = READ_ONCE(submit_queue->cursor);
	WRITE_ONCE(submit_queue->cursor, cursor + 1);
	index = trs_select_index(READ_ONCE(session->policy), count, cursor, get_queue_load,
				 submit_queue);
	return rcu_dereference(session->active_paths[index]);
}

struct admitted_paths {
	struct trs_submit_queue *submit_queue;
	struct trs_selection selection;
};

/* Returns NULL if the link has failed since its selection. */
static struct trs_path_link *get_admitted_link(const struct admitted_paths *paths,
					       unsigned int index)
{
	struct trs_session *session = paths->submit_queue->session;

	return rcu_dereference(session->by_slot[paths->selection.slots[index]]);
}

static unsigned int get_admitted_load(const void *context, unsigned int index)
{
	const struct admitted_paths *paths = context;
	struct trs_path_link *plink = get_admitted_link(paths, index);

	return plink ? get_link_load(paths->submit_queue, plink) : UINT_MAX;
}

/*
 * As trs_select_path(), without the links that @session_disk denies and the paths in @denied_slots.
 * Either may be NULL. It ranks the paths on each call, so a session stores no ranking per disk.
 */
struct trs_path_link *trs_select_admitted_path(struct trs_submit_queue *submit_queue,
					       const struct trs_session_disk *session_disk,
					       const unsigned long *denied_slots)
{
	struct trs_session *session = submit_queue->session;
	enum trs_policy policy = READ_ONCE(session->policy);
	struct admitted_paths paths = { .submit_queue = submit_queue };
	unsigned int slot, index;

	trs_selection_init(&paths.selection, policy);
	for_each_set_bit(slot, session->slots, TRS_MAX_PATHS) {
		struct trs_path_link *plink = rcu_dereference(session->by_slot[slot]);

		if (plink && !(session_disk && trs_is_link_denied(session_disk, plink)) &&
		    !(denied_slots && test_bit(slot, denied_slots)))
			add_candidate(&paths.selection, plink->path);
	}
	if (!paths.selection.count)
		return NULL;
	/* Advancing the queue's cursor would make the other disks skip paths. */
	index = trs_select_index(policy, paths.selection.count, get_random_u32(), get_admitted_load,
				 &paths);
	return get_admitted_link(&paths, index);
}
