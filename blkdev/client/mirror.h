/* SPDX-License-Identifier: GPL-2.0-or-later */
#ifndef TRS_DISK_MIRROR_H
#define TRS_DISK_MIRROR_H

#include "mirror_types.h"

extern spinlock_t trs_mirror_lock;

const char *trs_get_leg_state_name(enum trs_leg_state state);
const char *trs_get_mirror_state_name(enum trs_mirror_state state);

void trs_leg_change_state(struct trs_mirror_leg *leg, enum trs_leg_state state)
	__must_hold(&trs_mirror_lock);
unsigned int trs_mirror_get_available_mask(const struct trs_mirror *mirror)
	__must_hold(&trs_mirror_lock);
void trs_mirror_update(struct trs_mirror *mirror) __must_hold(&trs_mirror_lock);
void trs_mirror_abort(struct trs_mirror *mirror) __must_hold(&trs_mirror_lock);
void trs_mirror_run_retry_work(struct work_struct *work);

bool trs_leg_needs_label_write(const struct trs_mirror_leg *leg) __must_hold(&trs_mirror_lock);
void trs_leg_report_connection(struct trs_mirror_leg *leg, blk_status_t status);
blk_status_t trs_leg_check_ready(struct trs_mirror_leg *leg, blk_status_t status);
bool trs_leg_handle_error(struct trs_mirror_leg *leg, bool is_io_error);

#endif
