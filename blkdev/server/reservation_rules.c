// SPDX-License-Identifier: GPL-2.0-or-later
/*
 * The rules of persistent reservations in SPC-4, with a host ID for the I_T nexus.
 * Pure: also compiled in user space.
 */
#include <linux/errno.h>
#include <linux/kernel.h>
#include <linux/string.h>

#include "reservation_rules.h"
#include "writer_table.h"

static_assert(TRS_MAX_RESERVATION_RECEIPTS >= TRS_MAX_WRITERS);

/**
 * trs_get_reservation_type_name() - name a reservation type, as blkpr(8) does
 * @type: a valid &enum trs_reservation_type
 *
 * Context: Any.
 * Return: The name.
 */
const char *trs_get_reservation_type_name(u32 type)
{
	static const char *const names[] = {
		[TRS_UNRESERVED] = "none",
		[TRS_WRITE_EXCLUSIVE] = "write-exclusive",
		[TRS_EXCLUSIVE_ACCESS] = "exclusive-access",
		[TRS_WRITE_EXCLUSIVE_REG_ONLY] = "write-exclusive-reg-only",
		[TRS_EXCLUSIVE_ACCESS_REG_ONLY] = "exclusive-access-reg-only",
		[TRS_WRITE_EXCLUSIVE_ALL_REGS] = "write-exclusive-all-regs",
		[TRS_EXCLUSIVE_ACCESS_ALL_REGS] = "exclusive-access-all-regs",
	};

	return names[type];
}

static bool has_single_holder(const struct trs_reservation_state *state)
{
	return state->type && !trs_is_all_registrants_type(le32_to_cpu(state->type));
}

bool trs_is_holder(const struct trs_reservation_state *state, const uuid_t *host_id)
{
	if (has_single_holder(state))
		return uuid_equal(&state->holder, host_id);
	return state->type && trs_get_registered_key(state, host_id);
}

/* Zero unless the reservation has a single holder. */
static __le64 get_holder_key(const struct trs_reservation_state *state)
{
	return has_single_holder(state) ? trs_get_registered_key(state, &state->holder) : 0;
}

/* Returns TRS_DISK_RESERVED and the conflict flags that apply to @host_id. */
u16 trs_get_reservation_flags(const struct trs_reservation_state *state, const uuid_t *host_id)
{
	u32 type = le32_to_cpu(state->type);
	bool admits_registrants = type >= TRS_WRITE_EXCLUSIVE_REG_ONLY;
	bool excludes_reads = type == TRS_EXCLUSIVE_ACCESS ||
			      type == TRS_EXCLUSIVE_ACCESS_REG_ONLY ||
			      type == TRS_EXCLUSIVE_ACCESS_ALL_REGS;

	if (type == TRS_UNRESERVED)
		return 0;
	if (trs_is_holder(state, host_id) ||
	    (admits_registrants && trs_get_registered_key(state, host_id)))
		return TRS_DISK_RESERVED;
	return TRS_DISK_RESERVED | TRS_DISK_WRITE_CONFLICT |
	       (excludes_reads ? TRS_DISK_READ_CONFLICT : 0);
}

/* Whether @host_id can neither write nor preempt, unless it registers again. */
bool trs_is_host_fenced(const struct trs_reservation_state *state, const uuid_t *host_id)
{
	return state->type && !trs_get_registered_key(state, host_id);
}

void trs_report_reservation(const struct trs_reservation_state *state, unsigned int first_key_index,
			    struct trs_reservation_report *report)
{
	unsigned int index, count = trs_count_registrants(state);

	*report = (struct trs_reservation_report) {
		.holder_key = get_holder_key(state),
		.generation = state->generation,
		.type = le32_to_cpu(state->type),
		.key_count = count,
	};
	for (index = 0; index < TRS_KEYS_PER_REPORT && first_key_index + index < count; index++)
		report->keys[index] = state->registrants[first_key_index + index].key;
}

static void increment_generation(struct trs_reservation_state *state)
{
	state->generation = cpu_to_le32(le32_to_cpu(state->generation) + 1);
}

static void set_reservation(struct trs_reservation_state *state, u32 type, const uuid_t *host_id)
{
	state->type = cpu_to_le32(type);
	state->holder = has_single_holder(state) ? *host_id : uuid_null;
}

/* After keys were set to zero: closes the gaps, and ends a reservation that has no holder left. */
static void compact_registrants(struct trs_reservation_state *state)
{
	struct trs_registrant *registrants = state->registrants;
	unsigned int index, count = 0;

	for (index = 0; index < TRS_MAX_REGISTRANTS; index++) {
		if (registrants[index].key)
			registrants[count++] = registrants[index];
	}
	memset(registrants + count, 0, (TRS_MAX_REGISTRANTS - count) * sizeof(*registrants));
	if (has_single_holder(state) ? !get_holder_key(state) : !count)
		set_reservation(state, TRS_UNRESERVED, &uuid_null);
}

/* A zero @key unregisters. */
static int register_key(struct trs_reservation_state *state, const uuid_t *host_id, __le64 key,
			struct trs_error *error)
{
	struct trs_registrant *registrant = state->registrants;

	if (!key && !trs_get_registered_key(state, host_id))
		return 0;
	while (registrant->key && !uuid_equal(&registrant->host_id, host_id)) {
		if (++registrant == state->registrants + TRS_MAX_REGISTRANTS)
			return trs_set_error(error, -EUSERS,
					     "the export has the maximum of %d registrants: preempt a key first",
					     TRS_MAX_REGISTRANTS);
	}
	*registrant = (struct trs_registrant) { *host_id, key };
	compact_registrants(state);
	increment_generation(state);
	return 0;
}

static int check_type(u32 type, struct trs_error *error)
{
	if (type >= TRS_WRITE_EXCLUSIVE && type <= TRS_EXCLUSIVE_ACCESS_ALL_REGS)
		return 0;
	return trs_set_error(error, -EINVAL, "reservation type %u is not from %d to %d", type,
			     TRS_WRITE_EXCLUSIVE, TRS_EXCLUSIVE_ACCESS_ALL_REGS);
}

static int acquire_reservation(struct trs_reservation_state *state, const uuid_t *host_id, u32 type,
			       struct trs_error *error)
{
	u32 held_type = le32_to_cpu(state->type);

	if (check_type(type, error))
		return -EINVAL;
	if (held_type && (!trs_is_holder(state, host_id) || type != held_type))
		return trs_set_error(error, -EBADE, "the export is already reserved as %s",
				     trs_get_reservation_type_name(held_type));
	set_reservation(state, type, host_id);
	return 0;
}

static int release_reservation(struct trs_reservation_state *state, const uuid_t *host_id, u32 type,
			       struct trs_error *error)
{
	u32 held_type = le32_to_cpu(state->type);

	if (!trs_is_holder(state, host_id))
		return 0;
	if (type != held_type)
		return trs_set_error(error, -EINVAL, "type %u is not the reserved type %u (%s)",
				     type, held_type, trs_get_reservation_type_name(held_type));
	set_reservation(state, TRS_UNRESERVED, &uuid_null);
	return 0;
}

/*
 * Removes the registrations with @victim_key. If that is the holder's key, which is zero for the
 * all-registrants types and then matches every key, @host_id keeps its key and becomes the holder.
 */
static int preempt_key(struct trs_reservation_state *state, const uuid_t *host_id,
		       __le64 victim_key, u32 type, struct trs_error *error)
{
	bool takes_reservation = state->type && victim_key == get_holder_key(state);
	unsigned int index, count = trs_count_registrants(state);

	if (takes_reservation && check_type(type, error))
		return -EINVAL;
	if (!takes_reservation && !victim_key)
		return trs_set_error(error, -EINVAL,
				     "key 0 can be preempted only under an all-registrants reservation");
	for (index = 0; index < count; index++) {
		struct trs_registrant *registrant = &state->registrants[index];

		if ((!victim_key || registrant->key == victim_key) &&
		    !(takes_reservation && uuid_equal(&registrant->host_id, host_id)))
			registrant->key = 0;
	}
	if (takes_reservation)
		set_reservation(state, type, host_id);
	else if (trs_count_registrants(state) == count)
		return trs_set_error(error, -EBADE, "no host has registered key %#llx",
				     (unsigned long long)le64_to_cpu(victim_key));
	compact_registrants(state);
	increment_generation(state);
	return 0;
}

/* Removes every registration and the reservation. */
void trs_clear_reservation(struct trs_reservation_state *state)
{
	if (!trs_count_registrants(state))
		return;
	memset(state->registrants, 0, sizeof(state->registrants));
	compact_registrants(state);
	increment_generation(state);
}

static int check_key(const struct trs_reservation_state *state, const uuid_t *host_id,
		     const struct trs_reservation_request *request, struct trs_error *error)
{
	__le64 registered_key = trs_get_registered_key(state, host_id);

	if (request->action == TRS_RESERVATION_REGISTER_IGNORE_KEY)
		return 0;
	if (!registered_key && (request->key || request->action != TRS_RESERVATION_REGISTER))
		return trs_set_error(error, -EBADE, "the host has no registered key");
	if (request->key != registered_key)
		return trs_set_error(error, -EBADE, "key %#llx is not the host's registered key",
				     (unsigned long long)le64_to_cpu(request->key));
	return 0;
}

/*
 * For any action but TRS_RESERVATION_READ. Returns 0, -EBADE for a reservation conflict, or another
 * negative errno. A failure leaves @state unchanged.
 */
int trs_apply_reservation_request(struct trs_reservation_state *state, const uuid_t *host_id,
				  const struct trs_reservation_request *request,
				  struct trs_error *error)
{
	int err = check_key(state, host_id, request, error);
	u32 type = le32_to_cpu(request->type);

	if (err)
		return err;
	switch (request->action) {
	case TRS_RESERVATION_RESERVE:
		return acquire_reservation(state, host_id, type, error);
	case TRS_RESERVATION_RELEASE:
		return release_reservation(state, host_id, type, error);
	case TRS_RESERVATION_PREEMPT:
	case TRS_RESERVATION_PREEMPT_ABORT:
		return preempt_key(state, host_id, request->action_key, type, error);
	case TRS_RESERVATION_CLEAR:
		trs_clear_reservation(state);
		return 0;
	default:
		return register_key(state, host_id, request->action_key, error);
	}
}

/* Whether the command with the nonzero @command_id has been applied. */
bool trs_has_reservation_receipt(const struct trs_reservation_state *state, __le64 command_id)
{
	unsigned int index;

	for (index = 0; index < TRS_MAX_RESERVATION_RECEIPTS; index++) {
		if (state->receipts[index].command_id == command_id)
			return true;
	}
	return false;
}

/*
 * A writer has one command in flight, so its new receipt replaces its previous one. Otherwise the
 * receipt of the oldest grant that has ended is replaced. @epoch must be that of a writer of @next.
 */
void trs_add_reservation_receipt(struct trs_export_metadata *next, __le64 epoch, __le64 command_id)
{
	struct trs_reservation_receipt *selected = NULL;
	unsigned int index;

	for (index = 0; index < TRS_MAX_RESERVATION_RECEIPTS; index++) {
		struct trs_reservation_receipt *receipt = &next->reservation->receipts[index];

		if (receipt->epoch == epoch) {
			selected = receipt;
			break;
		}
		if (!trs_find_writer_by_epoch(next, receipt->epoch) &&
		    (!selected || le64_to_cpu(receipt->epoch) < le64_to_cpu(selected->epoch)))
			selected = receipt;
	}
	/* Only a file with two receipts for one epoch leaves none. */
	if (selected)
		*selected = (struct trs_reservation_receipt) { epoch, command_id };
}
