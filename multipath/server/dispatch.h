/* SPDX-License-Identifier: GPL-2.0-or-later */
#ifndef TRS_MULTIPATH_SERVER_DISPATCH_H
#define TRS_MULTIPATH_SERVER_DISPATCH_H

#include "types.h"

/* For work that may block on a probe or a disk, and so must not use the transport's workqueues. */
extern struct workqueue_struct *trs_admin_wq;

int trs_dispatch_init(void);
void trs_dispatch_exit(void);
struct trs_op *trs_alloc_op(struct trs_link *link);
void trs_free_op(struct trs_op *op);
void trs_send_reply(struct trs_op *op, int status);
void trs_dispatch_op(struct trs_link *link, struct trs_op *op);

#endif
