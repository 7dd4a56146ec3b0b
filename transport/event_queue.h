/* SPDX-License-Identifier: GPL-2.0-or-later */
#ifndef TRS_EVENT_QUEUE_H
#define TRS_EVENT_QUEUE_H

#include <linux/list.h>

#include "event_format.h"

#define TRS_MAX_QUEUED_EVENTS	2048	/* in each class */

struct trs_queued_event {
	struct list_head node;
	u64 sequence;
	u64 time_us;
	unsigned int suppressed_count;	/* the older events that it has replaced */
	struct trs_event_layout layout;
	char text[];
};

/* One class: a token bucket, and the events that wait for it. Times are in jiffies. */
struct trs_event_bucket {
	struct list_head events;
	unsigned int count;
	unsigned long debt;		/* an event adds its interval, and elapsed time repays it */
	unsigned long updated_at;
};

struct trs_event_queue {
	struct trs_event_bucket buckets[TRS_NR_EVENT_CLASSES];
	u64 last_sequence;
	unsigned int lost_count;
};

void trs_event_queue_init(struct trs_event_queue *queue, unsigned long now);
struct trs_queued_event *trs_event_queue_push(struct trs_event_queue *queue,
					      enum trs_event_class class,
					      struct trs_queued_event *event, unsigned long now);
struct trs_queued_event *trs_event_queue_pop(struct trs_event_queue *queue, unsigned long now);
bool trs_event_queue_is_empty(const struct trs_event_queue *queue);

#endif
