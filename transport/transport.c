// SPDX-License-Identifier: GPL-2.0-or-later
/* What all links share: settings and work queues. */
#include <linux/export.h>
#include <linux/sizes.h>

#include "../compat/workqueue.h"
#include "limits.h"
#include "transport.h"

unsigned int trs_inline_read_max = SZ_32K;
EXPORT_SYMBOL_GPL(trs_inline_read_max);
unsigned int trs_inline_write_max = SZ_64K;
EXPORT_SYMBOL_GPL(trs_inline_write_max);
unsigned int trs_max_send_sge = TRS_MAX_SGE;
EXPORT_SYMBOL_GPL(trs_max_send_sge);
unsigned int trs_max_read_sge = TRS_MAX_SGE;
EXPORT_SYMBOL_GPL(trs_max_read_sge);
unsigned int trs_send_queue_size = 96;
EXPORT_SYMBOL_GPL(trs_send_queue_size);

struct workqueue_struct *trs_io_wq;
EXPORT_SYMBOL_GPL(trs_io_wq);
struct workqueue_struct *trs_recovery_wq;
EXPORT_SYMBOL_GPL(trs_recovery_wq);

/**
 * trs_transport_start() - create the work queues
 *
 * Context: The module's init function.
 * Return: 0 or -ENOMEM.
 */
int trs_transport_start(void)
{
	/* WQ_MAX_ACTIVE, so that stalled disks cannot exhaust the workers. */
	trs_io_wq = alloc_workqueue("trs_io", WQ_MEM_RECLAIM | WQ_HIGHPRI | TRS_WQ_PERCPU,
				    WQ_MAX_ACTIVE);
	if (!trs_io_wq)
		return -ENOMEM;
	trs_recovery_wq = alloc_workqueue("trs_recovery", WQ_MEM_RECLAIM | WQ_UNBOUND,
					  WQ_MAX_ACTIVE);
	if (trs_recovery_wq)
		return 0;
	destroy_workqueue(trs_io_wq);
	return -ENOMEM;
}

/**
 * trs_transport_stop() - destroy the work queues
 *
 * Context: The module's exit function.
 */
void trs_transport_stop(void)
{
	destroy_workqueue(trs_recovery_wq);
	destroy_workqueue(trs_io_wq);
}
