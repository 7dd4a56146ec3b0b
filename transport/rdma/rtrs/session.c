// SPDX-License-Identifier: GPL-2.0-or-later
/*
 * The resources of a client's session on an RTRS server: chunks and device IDs.
 *
 * The server frees an ID without notification, when the session is recreated or its administrator
 * closes a disk, and assigns it to the next open. So an open runs exclusively: no request is
 * outstanding, even on an unfenced link, until its reply has shown which ID it received. An older
 * handle for that ID is then stale.
 */
#include <linux/slab.h>

#include "send.h"
#include "session.h"

/* How long an open pauses I/O while it waits for a slow disk, and how long I/O then resumes. */
#define PAUSE_TIMEOUT	(5 * HZ)

struct device_entry {
	struct hlist_node node;
	u32 handle;			/* zero: valid only for a CLOSE */
	__le32 mapping_id;
	u32 id;
	bool lost;			/* its open was lost, so id is invalid */
};

void trs_rtrs_session_free(void *state)
{
	struct trs_rtrs_session *session = state;
	struct trs_unfenced_link *unfenced_link, *next_link;
	struct device_entry *entry;
	struct hlist_node *next;
	int bucket;

	cancel_delayed_work_sync(&session->probe_work);
	list_for_each_entry_safe(unfenced_link, next_link, &session->unfenced_links, node)
		kfree(unfenced_link);
	hash_for_each_safe(session->devices, bucket, next, entry, node)
		kfree(entry);
	kfree(session);
}

/* Under @queue's lock. A stopped queue is not added, since its work must not be scheduled. */
static int add_waiter(struct list_head *list, struct trs_rtrs_queue *queue, struct list_head *node)
{
	if (!trs_rtrs_has_stopped(queue) && list_empty(node))
		list_add_tail(node, list);
	return -EBUSY;
}

static int add_admin_waiter(struct trs_rtrs_session *session, struct trs_rtrs_queue *queue)
{
	return add_waiter(&session->admin_waiters, queue,
			  &to_client_queue(queue)->admin_waiter_node);
}

/* In FIFO order, or a queue with a backlog would reallocate each chunk that it frees. */
static void wake_starved(struct trs_rtrs_session *session)
{
	struct trs_rtrs_client_queue *client;

	client = list_first_entry_or_null(&session->starved, typeof(*client), starved_node);
	if (likely(!client) || session->next_waiter)
		return;
	list_del_init(&client->starved_node);
	session->next_waiter = &client->queue;
	trs_rtrs_schedule_work(&client->queue);
}

/* Selects the next waiter after @queue has been flushed or has stopped. */
void trs_rtrs_advance_waiter(struct trs_rtrs_queue *queue)
{
	const struct trs_rtrs_client_link *link_state = queue->link->state;
	struct trs_rtrs_session *session = queue->link->session_state;

	spin_lock_bh(&session->lock);
	if (session->next_waiter == queue) {
		session->next_waiter = NULL;
		if (!session->paused && !bitmap_full(session->busy, link_state->nr_chunks))
			wake_starved(session);
	}
	spin_unlock_bh(&session->lock);
}

static void wake_admin_waiters(struct trs_rtrs_session *session)
{
	struct trs_rtrs_client_queue *client, *next;

	list_for_each_entry_safe(client, next, &session->admin_waiters, admin_waiter_node) {
		list_del_init(&client->admin_waiter_node);
		trs_rtrs_schedule_work(&client->queue);
	}
}

void trs_rtrs_remove_waiter(struct trs_rtrs_queue *queue)
{
	struct trs_rtrs_session *session = queue->link->session_state;

	spin_lock_bh(&session->lock);
	list_del_init(&to_client_queue(queue)->starved_node);
	list_del_init(&to_client_queue(queue)->admin_waiter_node);
	spin_unlock_bh(&session->lock);
	trs_rtrs_advance_waiter(queue);
}

static int find_device(struct trs_rtrs_session *session, u32 handle, u32 *device)
{
	struct device_entry *entry;

	hash_for_each_possible(session->devices, entry, node, handle) {
		if (entry->handle == handle) {
			*device = entry->id;
			return 0;
		}
	}
	return -ESTALE;
}

/* Sets op->tag, and for I/O finds @device. */
int trs_rtrs_alloc_chunk(struct trs_rtrs_queue *queue, struct trs_op *op, u32 *device)
{
	const struct trs_rtrs_client_link *link_state = queue->link->state;
	struct trs_rtrs_session *session = queue->link->session_state;
	bool is_blocked;
	int err = 0;

	lockdep_assert_held(&queue->lock);
	spin_lock(&session->lock);
	op->tag = find_first_zero_bit(session->busy, link_state->nr_chunks);
	is_blocked = session->paused || (session->next_waiter && session->next_waiter != queue);
	if (unlikely(op->tag == link_state->nr_chunks || (is_blocked && !op->admin_cmd)))
		err = add_waiter(&session->starved, queue, &to_client_queue(queue)->starved_node);
	else if (!op->admin_cmd)
		err = find_device(session, op->cmd.handle, device);
	if (!err)
		__set_bit(op->tag, session->busy);
	spin_unlock(&session->lock);
	return err;
}

/* Under a queue's lock. */
void trs_rtrs_free_chunk(struct trs_rtrs_session *session, unsigned int chunk)
{
	spin_lock(&session->lock);
	__clear_bit(chunk, session->busy);
	if (likely(!session->paused))
		wake_starved(session);
	else if (bitmap_empty(session->busy, TRS_RTRS_MAX_CHUNKS))
		wake_admin_waiters(session);
	spin_unlock(&session->lock);
}

/*
 * Under a queue's lock, for an open that was not posted and stays active. No waiter can proceed
 * before it ends, and waking one on the same queue would retry the open in a busy loop.
 */
void trs_rtrs_free_admin_chunk(struct trs_rtrs_session *session, unsigned int chunk)
{
	spin_lock(&session->lock);
	__clear_bit(chunk, session->busy);
	spin_unlock(&session->lock);
}

static struct device_entry *find_mapping(struct trs_rtrs_session *session, const struct trs_op *op)
{
	struct device_entry *entry;
	int bucket;

	hash_for_each(session->devices, bucket, entry, node) {
		if (entry->mapping_id == op->admin_cmd->request.open.mapping_id)
			return entry;
	}
	return NULL;
}

static void end_active_admin_op(struct trs_rtrs_session *session)
{
	session->active_admin_op = NULL;
	session->paused = false;
	wake_starved(session);
	wake_admin_waiters(session);
}

static bool may_open(struct trs_rtrs_session *session, struct trs_op *op)
{
	u64 now = get_jiffies_64();

	if (bitmap_empty(session->busy, TRS_RTRS_MAX_CHUNKS)) {
		session->pause_deadline = now + PAUSE_TIMEOUT;
	} else if (!session->active_admin_op) {
		if (!list_empty(&session->unfenced_links) ||
		    time_before64(now, session->next_pause_at))
			return false;
		session->pause_deadline = now + PAUSE_TIMEOUT;
	} else if (!list_empty(&session->unfenced_links) ||
		   time_after64(now, session->pause_deadline)) {
		session->next_pause_at = now + PAUSE_TIMEOUT;
		end_active_admin_op(session);
		return false;
	}
	session->active_admin_op = op;
	session->paused = true;
	return bitmap_empty(session->busy, TRS_RTRS_MAX_CHUNKS);
}

/*
 * May be repeated until the request is posted. For a CLOSE, returns -ENOENT if there is nothing to
 * close, or 1 if an open must first find the device ID.
 */
int trs_rtrs_begin_admin_cmd(struct trs_rtrs_queue *queue, struct trs_op *op, u32 *device)
{
	struct trs_rtrs_session *session = queue->link->session_state;
	struct device_entry *entry;
	int result = 0;

	*device = 0;
	spin_lock(&session->lock);
	entry = find_mapping(session, op);
	if (session->active_admin_op && session->active_admin_op != op) {
		result = add_admin_waiter(session, queue);
	} else if (op->cmd.code == TRS_OPEN || (entry && entry->lost)) {
		result = may_open(session, op) ? op->cmd.code == TRS_CLOSE :
						 add_admin_waiter(session, queue);
	} else if (entry) {
		entry->handle = 0;
		*device = entry->id;
		session->active_admin_op = op;
	} else {
		result = -ENOENT;
	}
	spin_unlock(&session->lock);
	return result;
}

static void remove_entry(struct device_entry *entry)
{
	if (entry)
		hash_del(&entry->node);
	kfree(entry);
}

/* For an open that succeeded, or that was lost and so may have received any ID. */
static int record_open(struct trs_rtrs_session *session, const struct trs_op *op, u32 device)
{
	struct device_entry *entry, *new_entry = find_mapping(session, op);
	bool lost = op->status == TRS_LOST;
	struct hlist_node *next;
	int bucket;

	if (new_entry)
		hash_del(&new_entry->node);
	hash_for_each_safe(session->devices, bucket, next, entry, node) {
		if (lost)
			entry->handle = 0;
		else if (!entry->lost && entry->id == device)
			remove_entry(entry);
	}
	new_entry = new_entry ?: kmalloc(sizeof(*new_entry), GFP_ATOMIC | __GFP_NOWARN);
	if (!new_entry)
		return op->status ?: -ENOMEM;
	*new_entry = (struct device_entry) {
		.handle = lost || op->cmd.code == TRS_CLOSE ? 0 : op->cmd.handle,
		.mapping_id = op->admin_cmd->request.open.mapping_id,
		.id = device,
		.lost = lost,
	};
	hash_add(session->devices, &new_entry->node, new_entry->handle);
	return op->status;
}

/* Under a queue's lock, when the request @posted for @op has completed. Returns @op's status. */
int trs_rtrs_end_admin_cmd(struct trs_rtrs_session *session, struct trs_op *op,
			   enum trs_rnbd_type posted, u32 device)
{
	int status = op->status;

	spin_lock(&session->lock);
	if (posted == TRS_RNBD_OPEN && (!status || status == TRS_LOST))
		status = record_open(session, op, device);
	else if (op->cmd.code == TRS_CLOSE && status != TRS_LOST)
		remove_entry(find_mapping(session, op));
	end_active_admin_op(session);
	spin_unlock(&session->lock);
	return status;
}

/* Under a queue's lock, for any admin command that will not be posted. */
void trs_rtrs_cancel_admin_cmd(struct trs_rtrs_session *session, struct trs_op *op)
{
	spin_lock(&session->lock);
	if (session->active_admin_op == op)
		end_active_admin_op(session);
	spin_unlock(&session->lock);
}

int trs_rtrs_check_fence(struct trs_rtrs_queue *queue, const struct trs_fence *fence)
{
	struct trs_rtrs_session *session = queue->link->session_state;
	struct trs_unfenced_link *unfenced_link;
	int err = 0;

	spin_lock(&session->lock);
	list_for_each_entry(unfenced_link, &session->unfenced_links, node) {
		if (uuid_equal(&unfenced_link->name.path, &fence->path) &&
		    unfenced_link->name.generation == le16_to_cpu(fence->generation))
			err = add_admin_waiter(session, queue);
	}
	spin_unlock(&session->lock);
	return err;
}

void trs_rtrs_add_unfenced_link(struct trs_rtrs_session *session,
				struct trs_unfenced_link *unfenced_link)
{
	unfenced_link->probe_at = jiffies;
	spin_lock_bh(&session->lock);
	list_add_tail(&unfenced_link->node, &session->unfenced_links);
	wake_admin_waiters(session);
	spin_unlock_bh(&session->lock);
}

/* The server has dropped @unfenced_link, and has completed all its requests. */
void trs_rtrs_release_unfenced_link(struct trs_rtrs_session *session,
				    struct trs_unfenced_link *unfenced_link)
{
	spin_lock_bh(&session->lock);
	list_del(&unfenced_link->node);
	bitmap_andnot(session->busy, session->busy, unfenced_link->chunks, TRS_RTRS_MAX_CHUNKS);
	wake_starved(session);
	wake_admin_waiters(session);
	spin_unlock_bh(&session->lock);
	kfree(unfenced_link);
}
