// SPDX-License-Identifier: GPL-2.0-or-later
/*
 * Fragments memory beyond what compaction can repair. Writing N to the parameter
 * "order" pins one page of every free block of 2^N pages, until the module is
 * unloaded. Another write does the same to the blocks that were freed since.
 */
#include <linux/gfp.h>
#include <linux/mm.h>
#include <linux/module.h>

#define MAX_BLOCK_ORDER	9

static LIST_HEAD(pinned_pages);	/* under the module's parameter lock */

static int fragment_memory(const char *text, const struct kernel_param *param)
{
	unsigned int order, i;
	struct page *page;

	if (kstrtouint(text, 0, &order) || !order || order > MAX_BLOCK_ORDER)
		return -EINVAL;
	while ((page = alloc_pages(GFP_KERNEL | __GFP_NORETRY | __GFP_NOWARN, order))) {
		split_page(page, order);
		list_add(&page->lru, &pinned_pages);
		for (i = 1; i < 1U << order; i++)
			__free_page(page + i);
		cond_resched();
	}
	return 0;
}

static const struct kernel_param_ops order_ops = { .set = fragment_memory };
module_param_cb(order, &order_ops, NULL, 0200);

static void __exit fragment_exit(void)
{
	struct page *page, *next;

	list_for_each_entry_safe(page, next, &pinned_pages, lru)
		__free_page(page);
}
module_exit(fragment_exit);

MODULE_DESCRIPTION("trs: fragments memory for the selftests");
MODULE_LICENSE("GPL");
