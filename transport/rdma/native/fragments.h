/* SPDX-License-Identifier: GPL-2.0-or-later */
/* Fragmentation of a large write into several messages. */
#ifndef TRS_NATIVE_FRAGMENTS_H
#define TRS_NATIVE_FRAGMENTS_H

#include "types.h"

void trs_select_fragmented_writes(const struct trs_native *native, struct list_head *ops,
				  unsigned int count);
u32 trs_get_fragment_len(const struct trs_native *native, const struct trs_op *op);
bool trs_describe_fragment(struct trs_native *native, struct trs_op *op,
			   struct trs_descriptor *descriptor);
bool trs_collect_fragment(struct trs_native *native, struct trs_op *op);

#endif
