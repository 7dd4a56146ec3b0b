// SPDX-License-Identifier: GPL-2.0-or-later
/*
 * Buffers for an export's reads and bulk writes. They are allocated zeroed and cached per export,
 * so a device that fills only part of a read buffer leaks no other data.
 */
#include <linux/sizes.h>
#include <linux/slab.h>

#include "../../transport/budget.h"
#include "payload.h"

#define MAX_QUEUE_BYTES	SZ_16M		/* each for used_bytes and cached_bytes */
#define CHUNK_SIZE	SZ_64K

static size_t get_class_size(unsigned int class)
{
	return PAGE_SIZE << class;
}

static void free_chunks(struct trs_payload *payload)
{
	unsigned int i;

	for (i = 0; i < payload->nr_chunks; i++)
		__free_pages(sg_page(&payload->sg[i]), payload->chunk_order);
	kfree(payload);
}

static void free_payload(struct trs_payload *payload)
{
	trs_budget_uncharge(get_class_size(payload->class));
	free_chunks(payload);
}

static struct trs_payload *alloc_payload(unsigned int class, unsigned int order, gfp_t gfp)
{
	unsigned int count = 1U << (class - order);
	struct trs_payload *payload = kzalloc(struct_size(payload, sg, count), GFP_NOIO);

	if (!payload)
		return NULL;
	payload->class = class;
	payload->chunk_order = order;
	sg_init_table(payload->sg, count);
	while (payload->nr_chunks < count) {
		struct page *page = alloc_pages(gfp | __GFP_ZERO | __GFP_COMP | __GFP_NOWARN,
						order);

		if (!page) {
			free_chunks(payload);
			return NULL;
		}
		sg_assign_page(&payload->sg[payload->nr_chunks++], page);
	}
	return payload;
}

/* Large chunks need fewer work requests; fall back to single pages if memory is fragmented. */
static struct trs_payload *create_payload(unsigned int class)
{
	unsigned int order = min_t(unsigned int, class, get_order(CHUNK_SIZE));

	return (order ? alloc_payload(class, order, GFP_NOIO | __GFP_NORETRY) : NULL) ?:
	       alloc_payload(class, 0, GFP_NOIO);
}

static void attach_payload(struct trs_payload *payload, struct trs_op *op)
{
	u32 chunk = PAGE_SIZE << payload->chunk_order, remaining = op->cmd.len;

	op->sg = payload->sg;
	for (op->nents = 0; remaining; op->nents++) {
		op->sg[op->nents].length = min(remaining, chunk);
		remaining -= op->sg[op->nents].length;
	}
}

/* A socket keeps references to the pages of a read until the client has acknowledged them. */
static bool is_referenced(struct trs_payload *payload)
{
	unsigned int i;

	for (i = 0; i < payload->nr_chunks; i++) {
		if (page_count(sg_page(&payload->sg[i])) > 1)
			return true;
	}
	return false;
}

static struct trs_payload *find_cached_payload(struct trs_export_queue *queue, unsigned int class)
{
	struct trs_payload *payload;

	list_for_each_entry(payload, &queue->cache[class], node) {
		if (!is_referenced(payload))
			return payload;
	}
	return NULL;
}

/* Sets op->sg. With -EBUSY, @op waits in queue->starved until a buffer is freed. */
struct trs_payload *trs_payload_get(struct trs_export_queue *queue, struct trs_op *op)
{
	unsigned int class = get_order(op->cmd.len);
	struct trs_payload *payload;

	spin_lock_irq(&queue->lock);
	payload = find_cached_payload(queue, class);
	/* Force the charge if used_bytes is 0, since no buffer would ever be freed. */
	if (queue->used_bytes >= MAX_QUEUE_BYTES ||
	    (!payload && !trs_budget_charge(get_class_size(class), !queue->used_bytes))) {
		list_add_tail(&op->node, &queue->starved);
		spin_unlock_irq(&queue->lock);
		return ERR_PTR(-EBUSY);
	}
	if (payload) {
		list_del(&payload->node);
		queue->cached_bytes -= get_class_size(class);
		queue->used_bytes += get_class_size(class);
	}
	queue->cache_in_use = true;
	spin_unlock_irq(&queue->lock);

	if (!payload) {
		payload = create_payload(class);
		if (!payload) {
			trs_budget_uncharge(get_class_size(class));
			return ERR_PTR(-ENOMEM);
		}
		spin_lock_irq(&queue->lock);
		queue->used_bytes += get_class_size(class);
		spin_unlock_irq(&queue->lock);
	}
	attach_payload(payload, op);
	return payload;
}

void trs_payload_put(struct trs_export_queue *queue, struct trs_payload *payload)
{
	size_t size = get_class_size(payload->class);

	lockdep_assert_held(&queue->lock);
	queue->used_bytes -= size;
	if (queue->cached_bytes + size > MAX_QUEUE_BYTES) {
		free_payload(payload);
		return;
	}
	queue->cached_bytes += size;
	list_add(&payload->node, &queue->cache[payload->class]);
}

/* Frees the caches that were unused since the last invocation, or every cache if @all is set. */
void trs_payloads_trim(struct trs_export *export, bool all)
{
	struct trs_payload *payload, *next;
	LIST_HEAD(unused);
	int cpu, class;

	for_each_possible_cpu(cpu) {
		struct trs_export_queue *queue = per_cpu_ptr(export->queues, cpu);

		if (!READ_ONCE(queue->cached_bytes))
			continue;
		spin_lock_irq(&queue->lock);
		if (all || !queue->cache_in_use) {
			for (class = 0; class < TRS_PAYLOAD_CLASSES; class++)
				list_splice_init(&queue->cache[class], &unused);
			queue->cached_bytes = 0;
		}
		queue->cache_in_use = false;
		spin_unlock_irq(&queue->lock);
	}
	list_for_each_entry_safe(payload, next, &unused, node)
		free_payload(payload);
}
