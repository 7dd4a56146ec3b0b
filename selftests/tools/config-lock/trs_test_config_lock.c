// SPDX-License-Identifier: GPL-2.0-or-later
/*
 * Holds the config lock of trs_server from load to unload. That module exports no symbol, so the
 * parameters give the addresses of trs_config_lock() and trs_config_unlock() from /proc/kallsyms.
 */
#include <linux/completion.h>
#include <linux/module.h>
#include <linux/workqueue.h>

static unsigned long lock_address, unlock_address;
module_param(lock_address, ulong, 0);
module_param(unlock_address, ulong, 0);

static DECLARE_COMPLETION(lock_acquired);
static DECLARE_COMPLETION(module_unloading);

/* One task must both take and release a mutex. */
static void hold_lock(struct work_struct *work)
{
	((void (*)(void))lock_address)();
	complete(&lock_acquired);
	wait_for_completion(&module_unloading);
	((void (*)(void))unlock_address)();
}

static DECLARE_WORK(hold_work, hold_lock);

static int __init config_lock_init(void)
{
	if (!lock_address || !unlock_address)
		return -EINVAL;
	queue_work(system_long_wq, &hold_work);
	wait_for_completion(&lock_acquired);
	return 0;
}
module_init(config_lock_init);

static void __exit config_lock_exit(void)
{
	complete(&module_unloading);
	flush_work(&hold_work);
}
module_exit(config_lock_exit);

MODULE_DESCRIPTION("trs: holds the server's config lock for the selftests");
MODULE_LICENSE("GPL");
