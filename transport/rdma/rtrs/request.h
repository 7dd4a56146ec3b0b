/* SPDX-License-Identifier: GPL-2.0-or-later */
/* A client's request, from its post to its release. */
#ifndef TRS_RTRS_REQUEST_H
#define TRS_RTRS_REQUEST_H

#include "client_types.h"

#define PENDING_REPLY		0x01
#define PENDING_SEND		0x02
#define PENDING_INVALIDATION	0x04

void trs_rtrs_release_request(struct trs_rtrs_queue *queue, struct trs_op *op,
			      struct list_head *done);
void trs_rtrs_clear_pending_event(struct trs_rtrs_queue *queue, struct trs_op *op, u8 event,
				  struct list_head *done);
bool trs_rtrs_can_post(struct trs_rtrs_queue *queue, unsigned int nents, bool needs_mr);
bool trs_rtrs_post_request(struct trs_rtrs_queue *queue, struct trs_op *op,
			   struct trs_rtrs_request *request, u32 slot);

#endif
