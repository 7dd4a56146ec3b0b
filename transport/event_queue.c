// SPDX-License-Identifier: GPL-2.0-or-later
/* The rate limits of events. Pure: also compiled in user space. */
#include <linux/jiffies.h>
#include <linux/minmax.h>
#include <linux/string.h>

#include "event_queue.h"

static const struct {
	unsigned int burst;
	unsigned long interval;
} limits[TRS_NR_EVENT_CLASSES] = {
	[TRS_EVENT_GENERAL] = { 1024, HZ / 50 },
	[TRS_EVENT_PATH_STATE] = { 64, HZ / 10 },
	[TRS_EVENT_SESSION_STATE] = { 64, HZ / 10 },
};

void trs_event_queue_init(struct trs_event_queue *queue, unsigned long now)
{
	unsigned int class;

	memset(queue, 0, sizeof(*queue));
	for (class = 0; class < TRS_NR_EVENT_CLASSES; class++) {
		INIT_LIST_HEAD(&queue->buckets[class].events);
		queue->buckets[class].updated_at = now;
	}
}

/* Returns how many events of @class may be sent now. */
static unsigned int count_tokens(struct trs_event_queue *queue, enum trs_event_class class,
				 unsigned long now)
{
	struct trs_event_bucket *bucket = &queue->buckets[class];

	bucket->debt -= min(bucket->debt, now - bucket->updated_at);
	bucket->updated_at = now;
	return (limits[class].burst * limits[class].interval - bucket->debt) /
	       limits[class].interval;
}

static bool have_same_subject(const struct trs_queued_event *first,
			      const struct trs_queued_event *second)
{
	return first->layout.subject_len == second->layout.subject_len &&
	       !memcmp(first->text + first->layout.subject_offset,
		       second->text + second->layout.subject_offset, first->layout.subject_len);
}

/* Finds the newest event with the subject of @event, except among the first @skip_count. */
static struct trs_queued_event *find_superseded_event(struct trs_event_bucket *bucket,
						      const struct trs_queued_event *event,
						      unsigned int skip_count)
{
	struct trs_queued_event *other, *newest = NULL;
	unsigned int index = 0;

	list_for_each_entry(other, &bucket->events, node) {
		if (index++ >= skip_count && have_same_subject(other, event))
			newest = other;
	}
	return newest;
}

/* Returns an event for the caller to free: the one that @event replaces, @event itself, or NULL. */
struct trs_queued_event *trs_event_queue_push(struct trs_event_queue *queue,
					      enum trs_event_class class,
					      struct trs_queued_event *event, unsigned long now)
{
	struct trs_event_bucket *bucket = &queue->buckets[class];
	struct trs_queued_event *superseded = NULL;

	if (class != TRS_EVENT_GENERAL)
		superseded = find_superseded_event(bucket, event, count_tokens(queue, class, now));
	/* In place, since a subject that keeps changing would otherwise never reach the head. */
	if (superseded) {
		event->sequence = superseded->sequence;
		event->suppressed_count = superseded->suppressed_count + 1;
		list_add(&event->node, &superseded->node);
		list_del(&superseded->node);
		return superseded;
	}
	if (bucket->count == TRS_MAX_QUEUED_EVENTS) {
		queue->lost_count++;
		return event;
	}
	event->sequence = ++queue->last_sequence;
	event->suppressed_count = 0;
	list_add_tail(&event->node, &bucket->events);
	bucket->count++;
	return NULL;
}

/* Removes and returns the oldest event that its limit admits, or returns NULL. */
struct trs_queued_event *trs_event_queue_pop(struct trs_event_queue *queue, unsigned long now)
{
	struct trs_queued_event *oldest = NULL, *event;
	unsigned int class, oldest_class = 0;

	for (class = 0; class < TRS_NR_EVENT_CLASSES; class++) {
		if (!queue->buckets[class].count || !count_tokens(queue, class, now))
			continue;
		event = list_entry(queue->buckets[class].events.next, typeof(*event), node);
		if (!oldest || event->sequence < oldest->sequence) {
			oldest = event;
			oldest_class = class;
		}
	}
	if (!oldest)
		return NULL;
	list_del(&oldest->node);
	queue->buckets[oldest_class].count--;
	queue->buckets[oldest_class].debt += limits[oldest_class].interval;
	return oldest;
}

bool trs_event_queue_is_empty(const struct trs_event_queue *queue)
{
	unsigned int class;

	for (class = 0; class < TRS_NR_EVENT_CLASSES; class++) {
		if (queue->buckets[class].count)
			return false;
	}
	return true;
}
