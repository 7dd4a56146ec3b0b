/* SPDX-License-Identifier: GPL-2.0-or-later */
#ifndef TRS_MULTIPATH_SERVER_RESERVATION_POLICY_H
#define TRS_MULTIPATH_SERVER_RESERVATION_POLICY_H

#include <linux/list.h>
#include <linux/uuid.h>

#include "../../transport/address.h"

struct trs_reservation {
	struct list_head node;
	uuid_t session;
	struct trs_route route;
	uuid_t host_id, boot_id;	/* null until its session has logged in */
	size_t bytes;
	u64 keep_until;			/* jiffies */
	bool is_idle;
	bool is_reused;
};

/* Whether to call trs_budget_reserve(), and with which arguments. */
struct trs_budget_request {
	bool is_required;
	size_t owner_bytes;
	bool is_replacement;
};

struct trs_reservation *trs_claim_reservation(struct list_head *reservations,
					      struct trs_reservation *new);
struct trs_budget_request trs_plan_reservation(const struct list_head *reservations,
					       const struct trs_reservation *reservation,
					       size_t bytes);
bool trs_is_reservation_obsolete(const struct trs_reservation *reservation,
				 const struct trs_reservation *joined);
bool trs_has_reservation_expired(const struct trs_reservation *reservation, u64 now);
bool trs_release_reservation(const struct list_head *reservations,
			     struct trs_reservation *reservation, u64 now);

#endif
