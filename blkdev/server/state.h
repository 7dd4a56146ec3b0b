/* SPDX-License-Identifier: GPL-2.0-or-later */
#ifndef TRS_BLKDEV_SERVER_STATE_H
#define TRS_BLKDEV_SERVER_STATE_H

#include "types.h"

bool trs_export_set_state(struct trs_export *export, enum trs_export_state state);

static inline enum trs_export_state trs_export_get_state(const struct trs_export *export)
{
	/* Pairs with trs_export_set_state(), so that RELEASED implies a valid release_error. */
	return smp_load_acquire(&export->state);
}

/* Whether clients can find @export, and it owns its metadata file. */
static inline bool trs_export_is_active(const struct trs_export *export)
{
	enum trs_export_state state = trs_export_get_state(export);

	return state == TRS_EXPORT_LIVE || state == TRS_EXPORT_NO_DEVICE;
}

#endif
