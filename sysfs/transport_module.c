// SPDX-License-Identifier: GPL-2.0-or-later
/* The module trs_transport: its parameters and entry points. */
#include <linux/module.h>
#include <linux/sizes.h>

#include "../transport/budget.h"
#include "../transport/limits.h"
#include "../transport/transport.h"

#define MIN_SEND_QUEUE	4
#define MAX_SEND_QUEUE	4096

static int set_sges(const char *text, const struct kernel_param *param)
{
	return param_set_uint_minmax(text, param, 1, TRS_MAX_SGE);
}

static int set_send_queue(const char *text, const struct kernel_param *param)
{
	return param_set_uint_minmax(text, param, MIN_SEND_QUEUE, MAX_SEND_QUEUE);
}

static int get_memory_usage(char *page, const struct kernel_param *param)
{
	return sysfs_emit(page, "%zu %zu\n", trs_budget_get_reserved() / SZ_1K,
			  trs_budget_get_charged() / SZ_1K);
}

static int reject_write(const char *text, const struct kernel_param *param)
{
	return -EPERM;
}

static const struct kernel_param_ops usage_ops = { .set = reject_write, .get = get_memory_usage };
static const struct kernel_param_ops sges_ops = { .set = set_sges, .get = param_get_uint };
static const struct kernel_param_ops send_queue_ops = {
	.set = set_send_queue,
	.get = param_get_uint,
};

module_param_named(inline_read_max, trs_inline_read_max, uint, 0644);
MODULE_PARM_DESC(inline_read_max, "Maximum size of an inline read, in bytes");
module_param_named(inline_write_max, trs_inline_write_max, uint, 0644);
MODULE_PARM_DESC(inline_write_max, "Maximum size of an inline write, in bytes");
module_param_cb(max_send_sge, &sges_ops, &trs_max_send_sge, 0644);
MODULE_PARM_DESC(max_send_sge, "Maximum gather entries in a send (1 to 32)");
module_param_cb(max_read_sge, &sges_ops, &trs_max_read_sge, 0644);
MODULE_PARM_DESC(max_read_sge, "Maximum scatter entries in an RDMA read (1 to 32)");
module_param_cb(send_queue_size, &send_queue_ops, &trs_send_queue_size, 0644);
MODULE_PARM_DESC(send_queue_size, "Work requests in a send queue (4 to 4096)");
module_param_named(memory_limit_mb, trs_memory_limit_mb, uint, 0644);
MODULE_PARM_DESC(memory_limit_mb, "Memory for paths and buffers, in MiB (0: half of the host's)");
module_param_cb(memory_usage_kb, &usage_ops, NULL, 0444);
MODULE_PARM_DESC(memory_usage_kb, "KiB reserved for paths, and KiB of buffers charged under load");

static int __init transport_init(void)
{
	return trs_transport_start();
}
module_init(transport_init);

static void __exit transport_exit(void)
{
	trs_transport_stop();
}
module_exit(transport_exit);

MODULE_DESCRIPTION("trs: transport core");
MODULE_LICENSE("GPL");
MODULE_VERSION(TRS_VERSION);
