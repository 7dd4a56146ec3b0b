/* SPDX-License-Identifier: GPL-2.0-or-later */
#ifndef TRS_TCP_INLINE_DATA_H
#define TRS_TCP_INLINE_DATA_H

#include "../op.h"

void trs_alloc_inline_data(struct trs_op *op);
void trs_free_inline_data(struct trs_op *op);

#endif
