/* SPDX-License-Identifier: GPL-2.0-or-later */
#ifndef STRICT_DEVICE_H
#define STRICT_DEVICE_H

#include <linux/debugfs.h>

#include "rxe.h"

enum strict_verb {
	STRICT_ALLOC_PD,
	STRICT_CREATE_CQ,
	STRICT_CREATE_QP,
	STRICT_MODIFY_QP,
	STRICT_MODIFY_QP_ERROR,
	STRICT_ALLOC_MR,
	/* These cannot fail: the RDMA core warns if they do. */
	STRICT_DEALLOC_PD,
	STRICT_DESTROY_CQ,
	STRICT_DESTROY_QP,
	STRICT_DEREG_MR,
	STRICT_VERB_COUNT
};

enum strict_dma_call { STRICT_MAP, STRICT_UNMAP, STRICT_SYNC, STRICT_DMA_CALL_COUNT };

struct strict_verb_set {
	unsigned long members;
	unsigned long allowed;
};

struct strict_device {
	struct device dma_device;
	struct device_dma_parameters dma_parameters;
	struct dentry *directory;
	atomic_t violations;

	atomic_t *mapping_counts;	/* for each granule of physical memory */
	unsigned long granule_count;
	atomic_t mapped_bytes;
	int idle_mapped_bytes;		/* the connection manager's receive buffers */
	atomic_t irqs_off_calls[STRICT_DMA_CALL_COUNT];
	u32 irqs_off_max_bytes;
	u32 irqs_off_limit;

	u32 delay_ms;
	struct strict_verb_set delay_verbs;
	struct strict_verb_set fail_verbs;
	wait_queue_head_t delay_changed;
	atomic_t sleeping_verbs;
	atomic_t verb_counts[STRICT_VERB_COUNT];
	struct mutex cqs_lock;		/* protects cqs */
	struct list_head cqs;
};

static inline struct strict_device *to_strict(struct ib_device *ibdev)
{
	return to_rdev(ibdev)->strict;
}

/* strict_device.c */
__printf(2, 3) void strict_report_violation(struct strict_device *device, const char *format, ...);
bool strict_check_limit(struct ib_device *ibdev, const char *name, u32 value, u32 limit);

/* strict_dma.c */
int strict_register_probes(void);
void strict_unregister_probes(void);
struct strict_device *strict_alloc_dma_device(const char *name);
void strict_add_dma_files(struct strict_device *device);
void strict_reset_dma_files(struct strict_device *device);

/* strict_queues.c */
void strict_finish_late_work(struct rxe_qp *qp);

/* strict_swiotlb.c */
void strict_add_swiotlb_file(struct dentry *directory);
void strict_release_swiotlb(void);

/* strict_verbs.c */
void strict_wrap_verbs(struct ib_device *ibdev);
void strict_reset_verb_files(struct strict_device *device);

#endif
