/* SPDX-License-Identifier: GPL-2.0-or-later */
#ifndef TRS_DISK_MIRROR_CONTROL_H
#define TRS_DISK_MIRROR_CONTROL_H

#include "mirror_types.h"

/* What /sys/block/trsN/trs/mirror shows. */
struct trs_leg_status {
	char mirror_name[TRS_MIRROR_NAME_MAX + 1];
	const char *mirror_state;
	const char *leg_state;
	int index;			/* -1 unless the leg is attached */
	bool has_io_error;
	int timeout;
};

int trs_leg_create(struct trs_disk *disk, struct trs_error *error);
void trs_leg_begin_unmap(struct trs_mirror_leg *leg);
void trs_leg_drain(struct trs_mirror_leg *leg);
void trs_leg_destroy(struct trs_mirror_leg *leg);

int trs_leg_run_command(struct trs_mirror_leg *leg, const char *command, struct trs_error *error);
int trs_leg_set_timeout(struct trs_mirror_leg *leg, int seconds, struct trs_error *error);
void trs_leg_get_status(struct trs_mirror_leg *leg, struct trs_leg_status *status);

#endif
