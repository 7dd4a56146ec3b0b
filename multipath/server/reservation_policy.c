// SPDX-License-Identifier: GPL-2.0-or-later
/* Which reservation a link uses, and how long it lasts. Pure: also compiled in user space. */
#include <linux/jiffies.h>
#include <linux/minmax.h>

#include "reservation_policy.h"

/* Returns the largest other reservation for the same session and addresses. */
static struct trs_reservation *find_same_path(const struct list_head *reservations,
					      const struct trs_reservation *reservation)
{
	struct trs_reservation *other, *found = NULL;

	list_for_each_entry(other, reservations, node) {
		if (other != reservation && uuid_equal(&other->session, &reservation->session) &&
		    trs_route_equal(&other->route, &reservation->route) &&
		    (!found || other->bytes > found->bytes))
			found = other;
	}
	return found;
}

static bool is_same_host(const struct trs_reservation *a, const struct trs_reservation *b)
{
	return !uuid_is_null(&a->host_id) && uuid_equal(&a->host_id, &b->host_id);
}

static size_t sum_other_reservations_of_host(const struct list_head *reservations,
					     const struct trs_reservation *reservation)
{
	struct trs_reservation *other;
	size_t bytes = 0;

	list_for_each_entry(other, reservations, node) {
		if (other != reservation && (uuid_equal(&other->session, &reservation->session) ||
					     is_same_host(reservation, other)))
			bytes += other->bytes;
	}
	return bytes;
}

/* Returns an idle reservation for the same path, now in use, or else lists and returns @new. */
struct trs_reservation *trs_claim_reservation(struct list_head *reservations,
					      struct trs_reservation *new)
{
	struct trs_reservation *previous = find_same_path(reservations, new);

	if (!previous || !previous->is_idle) {
		list_add(&new->node, reservations);
		return new;
	}
	previous->is_idle = false;
	previous->is_reused = true;
	return previous;
}

/* A new reservation is checked even if it does not grow, since its host may now be known. */
struct trs_budget_request trs_plan_reservation(const struct list_head *reservations,
					       const struct trs_reservation *reservation,
					       size_t bytes)
{
	const struct trs_reservation *replaced = find_same_path(reservations, reservation);
	size_t other_bytes = sum_other_reservations_of_host(reservations, reservation);

	return (struct trs_budget_request) {
		.is_required = !reservation->is_reused || bytes > reservation->bytes,
		.owner_bytes = other_bytes ? other_bytes + bytes : 0,
		.is_replacement = replaced && bytes <= replaced->bytes,
	};
}

/* The sessions of a host's earlier boot will not return once @joined has logged in. */
bool trs_is_reservation_obsolete(const struct trs_reservation *reservation,
				 const struct trs_reservation *joined)
{
	return reservation->is_idle && is_same_host(joined, reservation) &&
	       !uuid_equal(&joined->boot_id, &reservation->boot_id);
}

bool trs_has_reservation_expired(const struct trs_reservation *reservation, u64 now)
{
	return reservation->is_idle && time_after_eq64(now, reservation->keep_until);
}

/* For a reservation whose link has been freed. Returns whether the caller must free it. */
bool trs_release_reservation(const struct list_head *reservations,
			     struct trs_reservation *reservation, u64 now)
{
	struct trs_reservation *successor = find_same_path(reservations, reservation);

	reservation->is_idle = true;
	if (!successor)
		return trs_has_reservation_expired(reservation, now);
	successor->keep_until = max(successor->keep_until, reservation->keep_until);
	successor->is_reused = true;
	return true;
}
