/* SPDX-License-Identifier: GPL-2.0-or-later */
/* The persistent reservation of an export, as its metadata stores it. */
#ifndef TRS_RESERVATION_FORMAT_H
#define TRS_RESERVATION_FORMAT_H

#include "../transport/command.h"

/* Above the limit on writers, since a host must register before it can preempt a stale key. */
#define TRS_MAX_REGISTRANTS		128
/* One for each writer. */
#define TRS_MAX_RESERVATION_RECEIPTS	64

struct trs_registrant {
	uuid_t host_id;
	__le64 key;		/* zero: unused entry */
};

/* The last command of a writer that changed the state. Its retry must not be applied again. */
struct trs_reservation_receipt {
	__le64 epoch;		/* of the writer's grant */
	__le64 command_id;
};

/* All zero: no registration and no reservation. */
struct trs_reservation_state {
	__le32 generation;
	__le32 type;		/* enum trs_reservation_type */
	uuid_t holder;		/* host ID; nil for the all-registrants types */
	struct trs_registrant registrants[TRS_MAX_REGISTRANTS];	/* used entries first */
	struct trs_reservation_receipt receipts[TRS_MAX_RESERVATION_RECEIPTS];
};

/* Whether every registrant holds a reservation of @type. */
static inline bool trs_is_all_registrants_type(u32 type)
{
	return type == TRS_WRITE_EXCLUSIVE_ALL_REGS || type == TRS_EXCLUSIVE_ACCESS_ALL_REGS;
}

unsigned int trs_count_registrants(const struct trs_reservation_state *state);
/* Returns zero if @host_id is not registered. */
__le64 trs_get_registered_key(const struct trs_reservation_state *state, const uuid_t *host_id);
/* Returns NULL or an error message. */
const char *trs_check_reservation_state(const struct trs_reservation_state *state);

#endif
