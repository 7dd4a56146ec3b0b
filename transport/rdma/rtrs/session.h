/* SPDX-License-Identifier: GPL-2.0-or-later */
/*
 * The chunks and device IDs of a client's session. -EBUSY means that the queue must wait, and that
 * its work will be scheduled.
 */
#ifndef TRS_RTRS_SESSION_H
#define TRS_RTRS_SESSION_H

#include "client_types.h"

void trs_rtrs_session_free(void *state);
void trs_rtrs_advance_waiter(struct trs_rtrs_queue *queue);
void trs_rtrs_remove_waiter(struct trs_rtrs_queue *queue);
int trs_rtrs_alloc_chunk(struct trs_rtrs_queue *queue, struct trs_op *op, u32 *device);
void trs_rtrs_free_chunk(struct trs_rtrs_session *session, unsigned int chunk);
void trs_rtrs_free_admin_chunk(struct trs_rtrs_session *session, unsigned int chunk);
int trs_rtrs_begin_admin_cmd(struct trs_rtrs_queue *queue, struct trs_op *op, u32 *device);
int trs_rtrs_end_admin_cmd(struct trs_rtrs_session *session, struct trs_op *op,
			   enum trs_rnbd_type posted, u32 device);
void trs_rtrs_cancel_admin_cmd(struct trs_rtrs_session *session, struct trs_op *op);
int trs_rtrs_check_fence(struct trs_rtrs_queue *queue, const struct trs_fence *fence);
void trs_rtrs_add_unfenced_link(struct trs_rtrs_session *session,
				struct trs_unfenced_link *unfenced_link);
void trs_rtrs_release_unfenced_link(struct trs_rtrs_session *session,
				    struct trs_unfenced_link *unfenced_link);

#endif
