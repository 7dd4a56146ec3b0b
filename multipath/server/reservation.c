// SPDX-License-Identifier: GPL-2.0-or-later
/*
 * The memory that each link has reserved in the budget.
 *
 * When a link ends while its session has a disk open, its reservation stays idle for IDLE_TIMEOUT.
 * Only the next link with the same session and addresses can use it, so other clients cannot take
 * the memory that this one needs to reconnect.
 */
#include <linux/slab.h>

#include "../../transport/budget.h"
#include "reservation.h"
#include "reservation_policy.h"

#define IDLE_TIMEOUT	(600 * HZ)
#define EXPIRY_INTERVAL	(10 * HZ)

static LIST_HEAD(reservations);
static DEFINE_SPINLOCK(reservations_lock);	/* also for their members */

static void expire_reservations(struct work_struct *work);
static DECLARE_DELAYED_WORK(expiry_work, expire_reservations);

static void free_reservation(struct trs_reservation *reservation)
{
	lockdep_assert_held(&reservations_lock);
	list_del(&reservation->node);
	trs_budget_release(reservation->bytes);
	kfree(reservation);
}

static void expire_reservations(struct work_struct *work)
{
	struct trs_reservation *reservation, *next;

	spin_lock_bh(&reservations_lock);
	list_for_each_entry_safe(reservation, next, &reservations, node) {
		if (trs_has_reservation_expired(reservation, get_jiffies_64()))
			free_reservation(reservation);
		else if (reservation->is_idle)
			queue_delayed_work(trs_recovery_wq, &expiry_work, EXPIRY_INTERVAL);
	}
	spin_unlock_bh(&reservations_lock);
}

static int grow_reservation(struct trs_reservation *reservation, size_t bytes,
			    struct trs_error *error)
{
	struct trs_budget_request request = trs_plan_reservation(&reservations, reservation, bytes);
	int err;

	if (!request.is_required)
		return 0;
	err = trs_budget_reserve(bytes - reservation->bytes, request.owner_bytes,
				 request.is_replacement, error);
	if (!err)
		reservation->bytes = bytes;
	return err;
}

static void set_host(struct trs_reservation *reservation, const struct trs_login_request *login)
{
	reservation->host_id = login->host_id;
	reservation->boot_id = login->boot_id;
}

/*
 * For a new link's queue pairs. @session is the one that the link names, if that exists. Call
 * trs_reservation_put() even after an error.
 */
int trs_reservation_create(struct trs_server_path *path, const struct trs_server_session *session,
			   unsigned int nr_conns, struct trs_error *error)
{
	struct trs_reservation *reservation = kzalloc(sizeof(*reservation), GFP_KERNEL);
	int err;

	if (!reservation)
		return trs_set_error(error, -ENOMEM, "cannot allocate a memory reservation");
	reservation->session = path->link.name.session;
	reservation->route = path->link.route;
	if (session)
		set_host(reservation, &session->login);

	spin_lock_bh(&reservations_lock);
	path->reservation = trs_claim_reservation(&reservations, reservation);
	if (path->reservation != reservation)
		kfree(reservation);
	err = grow_reservation(path->reservation,
			       trs_get_link_bytes(&path->link.route, path->link.protocol, nr_conns),
			       error);
	spin_unlock_bh(&reservations_lock);
	return err;
}

/* For a link whose login has been verified. */
int trs_reservation_join(struct trs_server_path *path, struct trs_error *error)
{
	struct trs_reservation *reservation = path->reservation, *other, *next;
	const struct trs_link *link = &path->link;
	size_t bytes = trs_get_link_bytes(&link->route, link->protocol,
					  trs_link_count_required_conns(link)) +
		       link->protocol->joined_bytes;
	int err;

	spin_lock_bh(&reservations_lock);
	set_host(reservation, &path->login);
	list_for_each_entry_safe(other, next, &reservations, node) {
		if (trs_is_reservation_obsolete(other, reservation))
			free_reservation(other);
	}
	err = grow_reservation(reservation, bytes, error);
	spin_unlock_bh(&reservations_lock);
	return err;
}

/* For a link that leaves its session while that has a disk open. */
void trs_reservation_keep(struct trs_server_path *path)
{
	spin_lock_bh(&reservations_lock);
	path->reservation->keep_until = get_jiffies_64() + IDLE_TIMEOUT;
	spin_unlock_bh(&reservations_lock);
}

/* Once the link's memory has been freed. */
void trs_reservation_put(struct trs_server_path *path)
{
	struct trs_reservation *reservation = path->reservation;

	if (!reservation)
		return;
	spin_lock_bh(&reservations_lock);
	if (trs_release_reservation(&reservations, reservation, get_jiffies_64()))
		free_reservation(reservation);
	else
		queue_delayed_work(trs_recovery_wq, &expiry_work, EXPIRY_INTERVAL);
	spin_unlock_bh(&reservations_lock);
}

/* Once no link is left. */
void trs_reservations_exit(void)
{
	struct trs_reservation *reservation, *next;

	spin_lock_bh(&reservations_lock);
	list_for_each_entry_safe(reservation, next, &reservations, node)
		free_reservation(reservation);
	spin_unlock_bh(&reservations_lock);
	cancel_delayed_work_sync(&expiry_work);
}
