// SPDX-License-Identifier: GPL-2.0-or-later
/*
 * Delivery of events, as uevents of a module's control device. udev opens a block device for each
 * of its uevents, so none of these is a disk's.
 *
 * Sending a uevent allocates memory and takes global locks. Recovery therefore only queues an
 * event, and nothing but the module's unload waits for the work item that sends it.
 */
#include <linux/export.h>
#include <linux/kobject.h>
#include <linux/slab.h>
#include <linux/spinlock.h>
#include <linux/timekeeping.h>
#include <linux/workqueue.h>

#include "constants.h"
#include "event.h"
#include "event_queue.h"

#define BACKLOG_INTERVAL	(HZ / 10)
#define LOSS_REPORT_INTERVAL	HZ

static struct event_source {
	struct kobject *kobj;
	struct delayed_work work;
	unsigned long loss_reported_at;
	/* Under events_lock. */
	struct trs_event_queue queue;
	bool is_started;
} sources[TRS_NR_EVENT_SOURCES];

/* The innermost lock. It also protects these buffers, which are too large for the stack. */
static DEFINE_SPINLOCK(events_lock);
static char event_text[TRS_EVENT_TEXT_SIZE], event_message[TRS_ERROR_SIZE];

static void count_lost_events(struct event_source *source, unsigned int count)
{
	spin_lock_irq(&events_lock);
	source->queue.lost_count += count;
	spin_unlock_irq(&events_lock);
}

static void send_event(struct event_source *source, struct trs_queued_event *event)
{
	char *variables[TRS_EVENT_MAX_VARIABLES + 3], *text, time[40], suppressed[32];
	unsigned int count = 0;

	for (text = event->text; text < event->text + event->layout.len; text += strlen(text) + 1)
		variables[count++] = text;
	snprintf(time, sizeof(time), "TRS_TIME_USEC=%llu", event->time_us);
	variables[count++] = time;
	snprintf(suppressed, sizeof(suppressed), "TRS_SUPPRESSED=%u", event->suppressed_count);
	if (event->suppressed_count)
		variables[count++] = suppressed;
	variables[count] = NULL;
	if (kobject_uevent_env(source->kobj, KOBJ_CHANGE, variables))
		count_lost_events(source, 1 + event->suppressed_count);
}

static void report_lost_events(struct event_source *source)
{
	char message[64];
	char *variables[4] = { "TRS_EVENT=events_lost", "TRS_CAUSE=kernel", message };
	unsigned int count = 0;

	if (time_in_range_open(jiffies, source->loss_reported_at,
			       source->loss_reported_at + LOSS_REPORT_INTERVAL))
		return;
	spin_lock_irq(&events_lock);
	swap(count, source->queue.lost_count);
	spin_unlock_irq(&events_lock);
	if (!count)
		return;
	source->loss_reported_at = jiffies;
	snprintf(message, sizeof(message), "TRS_MESSAGE=the kernel dropped %u events", count);
	if (kobject_uevent_env(source->kobj, KOBJ_CHANGE, variables))
		count_lost_events(source, count);
}

static void send_events(struct work_struct *work)
{
	struct event_source *source = container_of(work, struct event_source, work.work);
	struct trs_queued_event *event;

	do {
		report_lost_events(source);
		spin_lock_irq(&events_lock);
		event = trs_event_queue_pop(&source->queue, jiffies);
		if (!event && source->is_started &&
		    (source->queue.lost_count || !trs_event_queue_is_empty(&source->queue)))
			queue_delayed_work(system_long_wq, &source->work, BACKLOG_INTERVAL);
		spin_unlock_irq(&events_lock);
		if (event)
			send_event(source, event);
		kfree(event);
		cond_resched();
	} while (event);
}

static void queue_event(struct event_source *source, const struct trs_event *event)
{
	struct trs_event_layout layout = trs_format_event(event_text, event, event_message);
	struct trs_queued_event *queued;

	/* The reserves are for the reconnect that reclaim may be waiting for. */
	queued = kmalloc(struct_size(queued, text, layout.len),
			 GFP_NOWAIT | __GFP_NOWARN | __GFP_NOMEMALLOC);
	if (!queued) {
		source->queue.lost_count++;
		return;
	}
	queued->time_us = ktime_to_us(ktime_get_real());
	queued->layout = layout;
	memcpy(queued->text, event_text, layout.len);
	kfree(trs_event_queue_push(&source->queue, event->class, queued, jiffies));
}

/**
 * trs_emit_event() - queue a uevent
 * @source: the end that reports it
 * @event: its variables, which are copied and escaped
 * @format: its message, as for printk()
 * @...: the arguments of @format
 *
 * An event that cannot be queued is counted, and reported by the event events_lost.
 *
 * Context: Any, with any lock held. Does not sleep.
 */
void trs_emit_event(enum trs_event_source source, const struct trs_event *event,
		    const char *format, ...)
{
	unsigned long flags;
	va_list args;

	spin_lock_irqsave(&events_lock, flags);
	if (sources[source].is_started) {
		va_start(args, format);
		vsnprintf(event_message, sizeof(event_message), format, args);
		va_end(args);
		queue_event(&sources[source], event);
		mod_delayed_work(system_long_wq, &sources[source].work, 0);
	}
	spin_unlock_irqrestore(&events_lock, flags);
}
EXPORT_SYMBOL_GPL(trs_emit_event);

/**
 * trs_events_start() - start to deliver the events of one end
 * @source: the end
 * @kobj: its control device, which must exist until trs_events_stop() returns
 *
 * Context: Module initialization.
 */
void trs_events_start(enum trs_event_source source, struct kobject *kobj)
{
	sources[source].kobj = kobj;
	sources[source].loss_reported_at = jiffies - LOSS_REPORT_INTERVAL;
	INIT_DELAYED_WORK(&sources[source].work, send_events);
	spin_lock_irq(&events_lock);
	trs_event_queue_init(&sources[source].queue, jiffies);
	sources[source].is_started = true;
	spin_unlock_irq(&events_lock);
}
EXPORT_SYMBOL_GPL(trs_events_start);

/**
 * trs_events_stop() - send the events that the rate limit admits, and report the others as lost
 * @source: the end, whose later events are ignored
 *
 * Context: Module exit.
 */
void trs_events_stop(enum trs_event_source source)
{
	struct trs_event_queue *queue = &sources[source].queue;
	struct trs_queued_event *event, *next;
	unsigned int class;

	spin_lock_irq(&events_lock);
	sources[source].is_started = false;
	spin_unlock_irq(&events_lock);
	flush_delayed_work(&sources[source].work);
	for (class = 0; class < TRS_NR_EVENT_CLASSES; class++) {
		list_for_each_entry_safe(event, next, &queue->buckets[class].events, node) {
			queue->lost_count += 1 + event->suppressed_count;
			kfree(event);
		}
	}
	sources[source].loss_reported_at = jiffies - LOSS_REPORT_INTERVAL;
	report_lost_events(&sources[source]);
}
EXPORT_SYMBOL_GPL(trs_events_stop);
