// SPDX-License-Identifier: GPL-2.0-or-later
/* Lookup and validation of a stored reservation. Pure: also compiled in user space. */
#include <linux/kernel.h>

#include "reservation_format.h"

static_assert(sizeof(struct trs_reservation_state) == 4120);

unsigned int trs_count_registrants(const struct trs_reservation_state *state)
{
	unsigned int count = 0;

	while (count < TRS_MAX_REGISTRANTS && state->registrants[count].key)
		count++;
	return count;
}

static unsigned int find_registrant(const struct trs_reservation_state *state,
				    const uuid_t *host_id, unsigned int count)
{
	unsigned int index = 0;

	while (index < count && !uuid_equal(&state->registrants[index].host_id, host_id))
		index++;
	return index;
}

__le64 trs_get_registered_key(const struct trs_reservation_state *state, const uuid_t *host_id)
{
	unsigned int count = trs_count_registrants(state);
	unsigned int index = find_registrant(state, host_id, count);

	return index < count ? state->registrants[index].key : 0;
}

const char *trs_check_reservation_state(const struct trs_reservation_state *state)
{
	unsigned int index, count = trs_count_registrants(state);
	u32 type = le32_to_cpu(state->type);

	for (index = 0; index < count; index++) {
		if (find_registrant(state, &state->registrants[index].host_id, count) != index)
			return "has two reservation keys for one host";
	}
	for (; index < TRS_MAX_REGISTRANTS; index++) {
		if (state->registrants[index].key)
			return "has a reservation key after an unused entry";
	}
	if (type > TRS_EXCLUSIVE_ACCESS_ALL_REGS)
		return "has an unknown reservation type";
	if (type == TRS_UNRESERVED)
		return NULL;
	if (trs_is_all_registrants_type(type) ? !count :
						!trs_get_registered_key(state, &state->holder))
		return "has a reservation whose holder is not registered";
	return NULL;
}
