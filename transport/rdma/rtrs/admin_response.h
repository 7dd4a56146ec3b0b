/* SPDX-License-Identifier: GPL-2.0-or-later */
/* The responses to a client's admin commands. */
#ifndef TRS_RTRS_ADMIN_RESPONSE_H
#define TRS_RTRS_ADMIN_RESPONSE_H

#include "client_types.h"

__printf(3, 4) int trs_rtrs_set_error(struct trs_op *op, int err, const char *format, ...);
void trs_rtrs_make_disk_uuid(const struct trs_link *link, const struct trs_op *op, uuid_t *uuid);
void trs_rtrs_complete_admin_cmd(struct trs_rtrs_queue *queue, struct trs_op *op,
				 struct list_head *done);

#endif
