/* SPDX-License-Identifier: GPL-2.0-or-later */
/* Responses of a server that become ready while interrupts are disabled. */
#ifndef TRS_RDMA_DEFERRED_H
#define TRS_RDMA_DEFERRED_H

#include <linux/hardirq.h>

#include "../link.h"

void trs_defer_response(struct trs_op *op);
void trs_deferred_responses_init(void);
void trs_deferred_responses_exit(void);

/* If so, the caller must not take a queue's lock, and passes its op to trs_defer_response(). */
static inline bool trs_must_defer_response(void)
{
	return in_hardirq() || irqs_disabled();
}

#endif
