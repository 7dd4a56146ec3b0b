/* SPDX-License-Identifier: GPL-2.0-or-later */
/* A queue pair's pool of MRs. */
#ifndef TRS_NATIVE_MR_POOL_H
#define TRS_NATIVE_MR_POOL_H

#include "types.h"

void trs_resume_mr_waiters(struct trs_conn *conn);
void trs_mr_release(struct trs_native *native, struct trs_op *op);
int trs_mr_register(struct trs_native *native, struct trs_op *op);
void trs_invalidate_mrs(struct trs_native *native);

#endif
