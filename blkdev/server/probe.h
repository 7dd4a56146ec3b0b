/* SPDX-License-Identifier: GPL-2.0-or-later */
#ifndef TRS_BLKDEV_SERVER_PROBE_H
#define TRS_BLKDEV_SERVER_PROBE_H

#include "types.h"

int trs_check_duplicate_host(struct trs_export *export, struct trs_server_session *session,
			     struct trs_error *error);
bool trs_probe_writer(struct trs_export *export, const struct trs_writer *writer,
		      unsigned long first_probe_time);
void trs_fence_unnotified_writer(struct trs_export *export, const struct trs_writer *writer);

#endif
