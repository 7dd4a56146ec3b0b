/* SPDX-License-Identifier: GPL-2.0-or-later */
#ifndef SHIM_LIST_H
#define SHIM_LIST_H

#include <linux/types.h>

struct list_head {
	struct list_head *next, *prev;
};

#define list_entry(node, type, member)	((type *)((char *)(node) - offsetof(type, member)))

/* Compares the nodes, so that no pointer to an entry is made from the head. */
#define list_for_each_entry(entry, head, member) \
	for (const struct list_head *end = (head), *cursor = end->next; \
	     cursor != end && ((entry) = list_entry(cursor, typeof((entry)[0]), member)); \
	     cursor = cursor->next)

static inline void INIT_LIST_HEAD(struct list_head *head)
{
	*head = (struct list_head) { head, head };
}

static inline void list_add(struct list_head *node, struct list_head *head)
{
	*node = (struct list_head) { head->next, head };
	head->next->prev = node;
	head->next = node;
}

static inline void list_add_tail(struct list_head *node, struct list_head *head)
{
	list_add(node, head->prev);
}

static inline void list_del(struct list_head *node)
{
	node->prev->next = node->next;
	node->next->prev = node->prev;
}

#endif
