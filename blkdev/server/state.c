// SPDX-License-Identifier: GPL-2.0-or-later
/* The state machine of an export. */
#include "../../multipath/server/lock.h"
#include "state.h"
#include "trace.h"

static bool is_valid_transition(enum trs_export_state from, enum trs_export_state to)
{
	switch (to) {
	case TRS_EXPORT_LIVE:
		return from == TRS_EXPORT_NEW;
	case TRS_EXPORT_NO_DEVICE:
		return from == TRS_EXPORT_LIVE;
	case TRS_EXPORT_DELETING:
		return from != TRS_EXPORT_DELETING && from != TRS_EXPORT_RELEASED;
	case TRS_EXPORT_RELEASED:
		return from == TRS_EXPORT_DELETING;
	default:
		return false;
	}
}

/* Returns false, and changes nothing, if the transition is invalid. */
bool trs_export_set_state(struct trs_export *export, enum trs_export_state state)
{
	trs_assert_config_locked();
	if (!is_valid_transition(export->state, state))
		return false;
	export->previous_state = export->state;
	/* Pairs with trs_export_get_state(). */
	smp_store_release(&export->state, state);
	trace_trs_export_state(export);
	wake_up_all(&export->wait);
	return true;
}
