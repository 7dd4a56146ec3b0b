/* SPDX-License-Identifier: GPL-2.0-or-later */
/* The state that rxe.patch adds to Soft-RoCE's objects, and the hooks that it calls. */
#ifndef STRICT_H
#define STRICT_H

#include <rdma/ib_verbs.h>

struct rxe_cq;
struct rxe_cqe;
struct rxe_dev;
struct rxe_qp;
struct strict_device;

struct strict_qp {
	struct ib_qp_cap cap;		/* as requested: Soft-RoCE rounds it up */
	u32 posted_sends;		/* these three only increase, and wrap */
	u32 completed_sends;
	u32 polled_sends;
	atomic_t unpolled_receives;
	bool stop_failed;
};

struct strict_cq {
	struct list_head entry;
	u32 size;
	u32 vector;
};

struct strict_cqe {
	u32 qp_index;
	u32 completed_sends;
	bool is_send;
};

/* The guests have no IOMMU, so a DMA address is physical. */
#define ib_virt_dma_to_page(address) pfn_to_page(PHYS_PFN(address))

/* Has no DMA device. Soft-RoCE accesses user pages directly, so they must not be bounced. */
extern struct ib_device strict_user_memory_device;

int strict_init(void);
void strict_exit(void);
int strict_register_device(struct rxe_dev *rxe, const char *name);
void strict_free_device(struct rxe_dev *rxe);

bool strict_check_dma(struct ib_device *ibdev, u64 address, u32 length, bool is_write);
int strict_reserve_send(struct rxe_qp *qp, const struct ib_send_wr *wr);
int strict_reserve_receive(struct rxe_qp *qp);
void strict_complete_send(struct rxe_qp *qp, struct rxe_cqe *cqe);
void strict_post_cqe(struct rxe_cq *cq, struct rxe_cqe *cqe);
bool strict_poll_cqe(struct rxe_cq *cq, const struct rxe_cqe *cqe);

#endif
