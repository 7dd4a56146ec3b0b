/* SPDX-License-Identifier: GPL-2.0-or-later */
#ifndef TRS_DISK_STATE_H
#define TRS_DISK_STATE_H

#include "types.h"

/* What /sys/block/trsN/trs shows. */
struct trs_disk_status {
	enum trs_disk_state state;	/* TRS_DISK_OPENING while no path is up */
	enum trs_error_code error_code;
	struct trs_error reason;
};

void trs_disk_set_state(struct trs_disk *disk, enum trs_disk_state state,
			enum trs_error_code error_code, const char *reason)
	__must_hold(&disk->lock);
void trs_disk_schedule_open_work(struct trs_disk *disk);
void trs_disk_invalidate_handle(struct trs_disk *disk, u32 handle);
void trs_disk_get_status(struct trs_disk *disk, struct trs_disk_status *status);

#endif
