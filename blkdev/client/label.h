/* SPDX-License-Identifier: GPL-2.0-or-later */
#ifndef TRS_DISK_LABEL_H
#define TRS_DISK_LABEL_H

#include "mirror_types.h"

int trs_leg_transfer_label(struct trs_mirror_leg *leg, enum trs_label_action action,
			   struct trs_mirror_label *label, struct trs_error *error);
void trs_leg_run_label_work(struct work_struct *work);
int trs_leg_read_label(struct trs_mirror_leg *leg, struct trs_mirror_label *label);
int trs_leg_write_label(struct trs_mirror_leg *leg, struct trs_mirror_label *label,
			struct trs_error *error);

#endif
