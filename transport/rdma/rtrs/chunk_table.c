// SPDX-License-Identifier: GPL-2.0-or-later
/*
 * Serializes a retry behind its original request.
 *
 * An RTRS client resends without a fence, and with the same chunk number. So a request for a chunk
 * that is outstanding on another link of the session shows that the client has abandoned one of the
 * two links. That link is failed, and the retry waits until the original has completed.
 */
#include <linux/slab.h>

#include "chunk_table.h"

#define LATE_THRESHOLD	(HZ / 4)

/* One for each session, while any of its links is in memory. */
struct trs_chunk_table {
	struct list_head node;
	uuid_t session;
	unsigned int ref_count;
	u32 max_io;			/* of its first link */
	struct list_head links;		/* until they are drained */
	struct trs_link *chunk_owner[TRS_RTRS_DEPTH];	/* of the latest outstanding request */
	DECLARE_BITMAP(running, TRS_RTRS_DEPTH);	/* an op exists */
};

static LIST_HEAD(chunk_tables);
static DEFINE_SPINLOCK(chunk_tables_lock);	/* also for holders and links */

static struct trs_chunk_table *find_chunk_table(const uuid_t *session)
{
	struct trs_chunk_table *chunk_table;

	lockdep_assert_held(&chunk_tables_lock);
	list_for_each_entry(chunk_table, &chunk_tables, node) {
		if (uuid_equal(&chunk_table->session, session))
			return chunk_table;
	}
	return NULL;
}

int trs_chunk_table_join(struct trs_rtrs_server_link *link_state)
{
	struct trs_chunk_table *new_table = kzalloc(sizeof(*new_table), GFP_KERNEL);

	if (!new_table)
		return -ENOMEM;
	new_table->session = link_state->link->name.session;
	new_table->max_io = link_state->link->max_io;
	INIT_LIST_HEAD(&new_table->links);
	spin_lock_bh(&chunk_tables_lock);
	link_state->chunk_table = find_chunk_table(&new_table->session) ?: new_table;
	if (!link_state->chunk_table->ref_count++)
		list_add(&new_table->node, &chunk_tables);
	list_add(&link_state->chunk_table_node, &link_state->chunk_table->links);
	spin_unlock_bh(&chunk_tables_lock);
	if (link_state->chunk_table != new_table)
		kfree(new_table);
	/* The client's disks keep the limits of the first link. */
	if (link_state->link->max_io < link_state->chunk_table->max_io)
		return trs_link_fail(link_state->link, -EMSGSIZE,
				     "max_io of %s (%u bytes) is less than the session's (%u bytes)",
				     link_state->link->hca_name, link_state->link->max_io,
				     link_state->chunk_table->max_io);
	return 0;
}

void trs_chunk_table_leave(struct trs_rtrs_server_link *link_state)
{
	unsigned int chunk;

	for (chunk = 0; chunk < TRS_RTRS_DEPTH; chunk++)
		cmpxchg(&link_state->chunk_table->chunk_owner[chunk], link_state->link, NULL);
	spin_lock_bh(&chunk_tables_lock);
	list_del(&link_state->chunk_table_node);
	spin_unlock_bh(&chunk_tables_lock);
}

void trs_chunk_table_put(struct trs_chunk_table *chunk_table)
{
	spin_lock_bh(&chunk_tables_lock);
	if (!--chunk_table->ref_count) {
		list_del(&chunk_table->node);
		kfree(chunk_table);
	}
	spin_unlock_bh(&chunk_tables_lock);
}

bool trs_chunk_table_has_session(const uuid_t *session)
{
	struct trs_chunk_table *chunk_table;
	bool found;

	spin_lock_bh(&chunk_tables_lock);
	chunk_table = find_chunk_table(session);
	found = chunk_table && !list_empty(&chunk_table->links);
	spin_unlock_bh(&chunk_tables_lock);
	return found;
}

/* Fails the links of the path in @name. Returns whether any is not yet closed. */
bool trs_chunk_table_fail_path(const struct trs_link_name *name)
{
	struct trs_rtrs_server_link *link_state;
	struct trs_chunk_table *chunk_table;
	bool found = false;

	spin_lock_bh(&chunk_tables_lock);
	chunk_table = find_chunk_table(&name->session);
	if (chunk_table) {
		list_for_each_entry(link_state, &chunk_table->links, chunk_table_node) {
			if (!uuid_equal(&link_state->link->name.path, &name->path))
				continue;
			trs_link_fail(link_state->link, -ECANCELED,
				      "the client is fencing the path");
			found = true;
		}
	}
	spin_unlock_bh(&chunk_tables_lock);
	return found;
}

/*
 * A request on a link whose ping is older by LATE_THRESHOLD is the delayed original, not a retry.
 */
static bool is_late(const struct trs_link *link, const struct trs_link *owner)
{
	return trs_link_get_ping_age(link) > trs_link_get_ping_age(owner) + LATE_THRESHOLD;
}

/* For a new request. If it returns false, the request's link has failed. */
bool trs_chunk_set_owner(struct trs_rtrs_server_link *link_state, unsigned int chunk)
{
	struct trs_link *link = link_state->link, *owner = NULL;

	/* A link clears its chunk_owner entries before the grace period that precedes its free. */
	rcu_read_lock();
	while (!trs_link_error(link) &&
	       !try_cmpxchg(&link_state->chunk_table->chunk_owner[chunk], &owner, link)) {
		if (owner == link)
			trs_link_fail(link, -EPROTO, "invalid RTRS request: its chunk is in use");
		else if (owner && !trs_link_error(owner))
			trs_link_fail(is_late(link, owner) ? link : owner, -ECONNABORTED,
				      "the client has resent its I/O on another path");
	}
	rcu_read_unlock();
	return !trs_link_error(link);
}

/* Whether the request may run now. */
bool trs_chunk_begin_request(struct trs_rtrs_server_link *link_state, unsigned int chunk)
{
	if (test_and_set_bit(chunk, link_state->chunk_table->running))
		return false;
	if (likely(READ_ONCE(link_state->chunk_table->chunk_owner[chunk]) == link_state->link))
		return true;
	trs_chunk_end_request(link_state, chunk, false);
	return false;
}

/* Before the response, after which the client may use the chunk on any link. */
void trs_chunk_end_request(struct trs_rtrs_server_link *link_state, unsigned int chunk,
			   bool is_completed)
{
	if (is_completed)
		cmpxchg(&link_state->chunk_table->chunk_owner[chunk], link_state->link, NULL);
	clear_bit_unlock(chunk, link_state->chunk_table->running);
}
