/* SPDX-License-Identifier: GPL-2.0-or-later */
/* A client's admin commands. */
#ifndef TRS_RTRS_ADMIN_H
#define TRS_RTRS_ADMIN_H

#include "client_types.h"

void trs_rtrs_post_admin_cmds(struct trs_rtrs_queue *queue, struct list_head *done);

#endif
