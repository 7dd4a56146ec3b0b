/* SPDX-License-Identifier: GPL-2.0-or-later */
#ifndef TRS_DISK_TIMEOUT_H
#define TRS_DISK_TIMEOUT_H

#include "types.h"

/* Whether I/O that cannot be sent must fail instead of waiting. */
static inline bool trs_disk_has_timed_out(const struct trs_disk *disk)
{
	if (!trs_session_is_live(disk->session))
		return READ_ONCE(disk->session_disk.is_failfast);
	/* Not in TRS_DISK_OPENING: no_path_timeout=0 must not fail I/O during a reopen. */
	return READ_ONCE(disk->state) == TRS_DISK_REJECTED &&
	       trs_has_disk_timed_out(disk->session, &disk->session_disk,
				      READ_ONCE(disk->closed_at));
}

#endif
