// SPDX-License-Identifier: GPL-2.0-or-later
/*
 * A client's memory regions. Not in an ib_mr_pool, whose MRs must return before their queue pair is
 * destroyed: after a failed drain, the ops keep theirs until then.
 */
#include <linux/sched/mm.h>

#include "mr_pool.h"

#define INITIAL_MR_COUNT	2
#define MR_POOL_INCREMENT	8

static void put_mr(struct trs_mr_pool *pool, struct ib_mr *mr)
{
	unsigned long flags;

	spin_lock_irqsave(&pool->lock, flags);
	list_add(&mr->qp_entry, &pool->free_mrs);
	spin_unlock_irqrestore(&pool->lock, flags);
}

/* Returns NULL if the pool is empty. */
struct ib_mr *trs_mr_pool_get(struct trs_conn *conn)
{
	struct trs_mr_pool *pool = &to_rdma_conn(conn)->mr_pool;
	unsigned long flags;
	struct ib_mr *mr;

	spin_lock_irqsave(&pool->lock, flags);
	mr = list_first_entry_or_null(&pool->free_mrs, struct ib_mr, qp_entry);
	if (mr)
		list_del(&mr->qp_entry);
	spin_unlock_irqrestore(&pool->lock, flags);
	return mr;
}

static int add_mr(struct trs_conn *conn)
{
	u32 pages = trs_count_mr_pages(trs_conn_config(conn), conn->link->max_io, PAGE_SIZE);
	struct ib_mr *mr = ib_alloc_mr(to_rdma_link(conn->link)->pd, IB_MR_TYPE_MEM_REG, pages);

	if (IS_ERR(mr))
		return PTR_ERR(mr);
	put_mr(&to_rdma_conn(conn)->mr_pool, mr);
	return 0;
}

static void grow_pool(struct work_struct *work)
{
	struct trs_conn *conn = from_rdma_conn(container_of(work, struct trs_rdma_conn,
							    mr_pool.grow_work));
	unsigned int noreclaim, i;

	if (!trs_mr_pool_is_empty(conn))
		return;
	/* A reconnect waits for this, and reclaim may be waiting for the reconnect. */
	noreclaim = memalloc_noreclaim_save();
	for (i = 0; i < MR_POOL_INCREMENT && !trs_link_error(conn->link) && !add_mr(conn); i++)
		trs_get_rdma_ops(conn->link)->handle_new_mr(conn);
	memalloc_noreclaim_restore(noreclaim);
}

int trs_mr_pool_start(struct trs_conn *conn)
{
	struct trs_mr_pool *pool = &to_rdma_conn(conn)->mr_pool;
	unsigned int i;
	int err = 0;

	spin_lock_init(&pool->lock);
	INIT_LIST_HEAD(&pool->free_mrs);
	INIT_WORK(&pool->grow_work, grow_pool);
	pool->is_started = true;
	for (i = 0; !err && i < INITIAL_MR_COUNT; i++)
		err = add_mr(conn);
	return err;
}

/* Once every MR has been returned. */
void trs_mr_pool_destroy(struct trs_conn *conn)
{
	struct trs_mr_pool *pool = &to_rdma_conn(conn)->mr_pool;
	struct ib_mr *mr;

	if (!pool->is_started)
		return;
	cancel_work_sync(&pool->grow_work);
	while ((mr = trs_mr_pool_get(conn)))
		ib_dereg_mr(mr);
}

static enum dma_data_direction get_dma_direction(const struct trs_op *op)
{
	return op->cmd.code == TRS_WRITE ? DMA_TO_DEVICE : DMA_FROM_DEVICE;
}

/* A registration is unsignalled, so it completes only if it fails. */
static void registration_failed(struct ib_cq *cq, struct ib_wc *wc)
{
	trs_conn_failed(cq->cq_context, "registration", wc);
}

static struct ib_cqe registration_cqe = { .done = registration_failed };

bool trs_mr_map(struct trs_conn *conn, struct trs_op *op, struct ib_reg_wr *wr)
{
	struct trs_rdma_op *rdma_op = to_rdma_op(op);
	unsigned int offset;

	if (!trs_op_map(conn, op, get_dma_direction(op), true))
		return false;
	offset = trs_op_get_mapped_offset(op);
	if (ib_map_mr_sg(rdma_op->mr, trs_op_get_mapped_sg(op), rdma_op->mapped, &offset,
			 trs_conn_config(conn)->mr_page_size) != rdma_op->mapped)
		return false;

	ib_update_fast_reg_key(rdma_op->mr, ib_inc_rkey(rdma_op->mr->rkey));
	*wr = (struct ib_reg_wr) {
		.wr = { .opcode = IB_WR_REG_MR, .wr_cqe = &registration_cqe },
		.mr = rdma_op->mr,
		.key = rdma_op->mr->rkey,
		.access = op->cmd.code == TRS_WRITE ? IB_ACCESS_REMOTE_READ :
			  IB_ACCESS_LOCAL_WRITE | IB_ACCESS_REMOTE_WRITE,
	};
	trs_count(conn->link->counters, TRS_REGISTRATIONS, 1);
	return true;
}

void trs_mr_unmap(struct trs_conn *conn, struct trs_op *op)
{
	struct trs_rdma_op *rdma_op = to_rdma_op(op);

	trs_op_unmap(conn, op, get_dma_direction(op));
	if (rdma_op->mr)
		put_mr(&to_rdma_conn(conn)->mr_pool, rdma_op->mr);
	rdma_op->mr = NULL;
}
