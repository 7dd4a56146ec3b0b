// SPDX-License-Identifier: GPL-2.0-or-later
/*
 * Responses of a server that become ready while interrupts are disabled.
 *
 * A bio may complete in a hard interrupt, and its response maps or copies data. A tasklet sends it
 * when that interrupt returns, which unlike a work item costs no wake-up.
 */
#include <linux/interrupt.h>
#include <linux/percpu.h>

#include "deferred.h"

struct response_list {
	spinlock_t lock;	/* the tasklet moves to another CPU if its own goes offline */
	struct list_head ops;
	struct tasklet_struct tasklet;
};

static DEFINE_PER_CPU(struct response_list, response_lists);

void trs_defer_response(struct trs_op *op)
{
	struct response_list *responses = this_cpu_ptr(&response_lists);
	unsigned long flags;

	spin_lock_irqsave(&responses->lock, flags);
	list_add_tail(&op->node, &responses->ops);
	spin_unlock_irqrestore(&responses->lock, flags);
	tasklet_schedule(&responses->tasklet);
}

static void send_responses(struct tasklet_struct *tasklet)
{
	struct response_list *responses = container_of(tasklet, struct response_list, tasklet);
	struct trs_op *op, *next;
	LIST_HEAD(ops);

	spin_lock_irq(&responses->lock);
	list_splice_init(&responses->ops, &ops);
	spin_unlock_irq(&responses->lock);
	list_for_each_entry_safe(op, next, &ops, node) {
		list_del(&op->node);
		trs_op_reply(op);
	}
}

void trs_deferred_responses_init(void)
{
	int cpu;

	for_each_possible_cpu(cpu) {
		struct response_list *responses = per_cpu_ptr(&response_lists, cpu);

		spin_lock_init(&responses->lock);
		INIT_LIST_HEAD(&responses->ops);
		tasklet_setup(&responses->tasklet, send_responses);
	}
}

void trs_deferred_responses_exit(void)
{
	int cpu;

	for_each_possible_cpu(cpu)
		tasklet_kill(&per_cpu_ptr(&response_lists, cpu)->tasklet);
}
