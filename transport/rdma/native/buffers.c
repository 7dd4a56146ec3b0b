// SPDX-License-Identifier: GPL-2.0-or-later
/*
 * Message buffers.
 *
 * They are contiguous, because some adapters scatter a receive into only three segments, so their
 * allocation can fail. A closed link's buffers therefore stay in a cache while its path's memory is
 * reserved. A connect that finds none there, in the page allocator or in a small reserve fails, and
 * makes the next attempts negotiate smaller messages.
 */
#include <linux/mempool.h>
#include <linux/slab.h>

#include "../../budget.h"
#include "buffers.h"

#define RESERVED_QUEUE_PAIRS	4
#define FULL_ORDER		get_order(TRS_MESSAGE_SIZE)
#define FALLBACK_DIVISOR	4
#define FALLBACK_TIME		(10 * HZ)

static mempool_t *reserve;

static DEFINE_SPINLOCK(cache_lock);	/* all below */
static LIST_HEAD(cache);
static size_t base_bytes;		/* of uncharged full-size buffers, cached or not */
static u32 fallback_size;
static u64 fallback_until;		/* jiffies */

/* Compound, since a backing device may take a reference on any page of a bio. */
static void *alloc_reserved(gfp_t gfp, void *order)
{
	return mempool_alloc_pages(gfp | __GFP_COMP, order);
}

int trs_buffers_init(void)
{
	reserve = mempool_create(RESERVED_QUEUE_PAIRS * (TRS_INITIAL_CREDITS + 1), alloc_reserved,
				 mempool_free_pages, (void *)(long)FULL_ORDER);
	return reserve ? 0 : -ENOMEM;
}

void trs_buffers_exit(void)
{
	mempool_destroy(reserve);
}

/* Frees the cached buffers that no reservation covers. */
void trs_buffers_trim(void)
{
	struct page *page, *next;
	unsigned long flags;

	spin_lock_irqsave(&cache_lock, flags);
	list_for_each_entry_safe(page, next, &cache, lru) {
		if (base_bytes <= trs_budget_get_reserved() + trs_budget_get_optional())
			break;
		list_del(&page->lru);
		base_bytes -= page_size(page);
		mempool_free(page, reserve);
	}
	spin_unlock_irqrestore(&cache_lock, flags);
}

/* The message size that a new link proposes. */
u32 trs_get_message_size(void)
{
	unsigned long flags;
	u32 size;

	spin_lock_irqsave(&cache_lock, flags);
	size = time_before64(get_jiffies_64(), fallback_until) ? fallback_size : TRS_MESSAGE_SIZE;
	spin_unlock_irqrestore(&cache_lock, flags);
	return size;
}

static void reduce_message_size(u32 failed_size)
{
	u32 size = max_t(u32, rounddown_pow_of_two(failed_size) / FALLBACK_DIVISOR, TRS_WIRE_PAGE);

	pr_info_ratelimited("cannot allocate %u contiguous bytes: new links get messages of %u bytes\n",
			    failed_size, size);
	spin_lock_irq(&cache_lock);
	fallback_size = size;
	fallback_until = get_jiffies_64() + FALLBACK_TIME;
	spin_unlock_irq(&cache_lock);
}

static struct page *get_cached_pages(int node)
{
	struct page *page, *found = NULL;

	spin_lock_irq(&cache_lock);
	list_for_each_entry(page, &cache, lru) {
		if (node == NUMA_NO_NODE || page_to_nid(page) == node) {
			list_del(&page->lru);
			found = page;
			break;
		}
	}
	spin_unlock_irq(&cache_lock);
	return found;
}

static struct page *alloc_message_pages(int node, unsigned int order, gfp_t gfp)
{
	/* A smaller message is better than draining the emergency reserves. */
	if (order)
		gfp |= __GFP_NOMEMALLOC;
	return alloc_pages_node(node, gfp | __GFP_COMP | __GFP_NORETRY | __GFP_NOWARN, order);
}

static struct page *alloc_full_size_pages(int node)
{
	struct page *page = get_cached_pages(node);

	if (page)
		return page;
	page = alloc_message_pages(node, FULL_ORDER, GFP_KERNEL) ?:
	       mempool_alloc(reserve, GFP_NOWAIT | __GFP_NOWARN);
	if (!page)
		return get_cached_pages(NUMA_NO_NODE);
	spin_lock_irq(&cache_lock);
	base_bytes += page_size(page);
	spin_unlock_irq(&cache_lock);
	return page;
}

/* For a connect, whose path has reserved the memory. */
static struct page *alloc_base_pages(int node, u32 size)
{
	unsigned int order = get_order(size);
	struct page *page = order == FULL_ORDER ? alloc_full_size_pages(node) :
						  alloc_message_pages(node, order, GFP_KERNEL);

	if (!page)
		reduce_message_size(size);
	return page;
}

static struct page *alloc_charged_pages(struct trs_native *native, int node, u32 size)
{
	unsigned int order = get_order(size);
	struct page *page;

	if (!trs_budget_charge(PAGE_SIZE << order, false))
		return NULL;
	page = alloc_message_pages(node, order, GFP_NOWAIT);
	if (page)
		atomic_inc(&native->nr_charged);
	else
		trs_budget_uncharge(PAGE_SIZE << order);
	return page;
}

/* A queue pair's buffers are interchangeable, so the first that it frees count as charged. */
static void free_message_pages(struct trs_native *native, struct page *page)
{
	bool is_charged = atomic_dec_if_positive(&native->nr_charged) >= 0;
	unsigned long flags;

	if (is_charged)
		trs_budget_uncharge(page_size(page));
	if (compound_order(page) != FULL_ORDER) {
		__free_pages(page, compound_order(page));
	} else if (is_charged) {
		mempool_free(page, reserve);
	} else {
		spin_lock_irqsave(&cache_lock, flags);
		list_add(&page->lru, &cache);
		spin_unlock_irqrestore(&cache_lock, flags);
		trs_buffers_trim();
	}
}

/* Only a connect may sleep. Any other caller's buffer is charged to the budget. */
struct trs_buffer *trs_buffer_alloc(struct trs_native *native, enum dma_data_direction dir,
				    gfp_t gfp)
{
	struct ib_device *device = trs_conn_device(native->conn);
	struct trs_buffer *buffer = kzalloc(sizeof(*buffer), gfp | __GFP_NOWARN);
	u32 size = native->link->message_size;
	int node = ibdev_to_node(device);

	if (!buffer)
		return NULL;
	buffer->page = gfpflags_allow_blocking(gfp) ? alloc_base_pages(node, size) :
						      alloc_charged_pages(native, node, size);
	if (buffer->page) {
		buffer->sge.addr = ib_dma_map_page(device, buffer->page, 0, size, dir);
		buffer->sge.length = size;
		buffer->sge.lkey = trs_link_lkey(native->link);
		if (!ib_dma_mapping_error(device, buffer->sge.addr))
			return buffer;
	}
	trs_buffer_free(native, buffer);
	return NULL;
}

void trs_buffer_unmap(struct trs_native *native, struct trs_buffer *buffer,
		      enum dma_data_direction dir)
{
	ib_dma_unmap_page(trs_conn_device(native->conn), buffer->sge.addr, buffer->sge.length, dir);
}

void trs_buffer_free(struct trs_native *native, struct trs_buffer *buffer)
{
	if (buffer->page)
		free_message_pages(native, buffer->page);
	kfree(buffer);
}
