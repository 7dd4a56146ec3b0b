/* SPDX-License-Identifier: GPL-2.0-or-later */
/*
 * The send queue. Under the lock, a caller checks trs_rtrs_has_sq_space(), adds work requests, and
 * ends with trs_rtrs_end_wr_chain(). Each must be filled in before the next is added.
 */
#ifndef TRS_RTRS_SEND_H
#define TRS_RTRS_SEND_H

#include "types.h"

void trs_rtrs_handle_send_done(struct ib_cq *cq, struct ib_wc *wc,
			       void (*clear_pending_event)(struct trs_rtrs_queue *queue,
							   struct trs_op *op,
							   struct list_head *done));
bool trs_rtrs_has_sq_space(struct trs_rtrs_queue *queue, unsigned int nr_wrs);
union trs_rtrs_wr *trs_rtrs_add_wr(struct trs_rtrs_queue *queue, enum ib_wr_opcode opcode);
void trs_rtrs_add_sge(struct trs_rtrs_queue *queue, u64 dma, u32 len);
void trs_rtrs_add_signal(struct trs_rtrs_queue *queue, u32 immediate);
union trs_rtrs_wr *trs_rtrs_add_write(struct trs_rtrs_queue *queue, const struct trs_op *op,
				      const struct ib_sge *tail, struct trs_rtrs_remote to);
void trs_rtrs_end_wr_chain(struct trs_rtrs_queue *queue, struct ib_cqe *cqe);
void trs_rtrs_flush_locked(struct trs_rtrs_queue *queue, struct list_head *done);
void trs_rtrs_flush_send_queue(struct trs_rtrs_queue *queue, bool *heartbeat);
void trs_rtrs_schedule_work(struct trs_rtrs_queue *queue);

#endif
