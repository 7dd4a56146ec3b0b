// SPDX-License-Identifier: GPL-2.0-or-later
/* The text of a path's statistics, on either end. */
#include <linux/module.h>

#include "counters.h"
#include "last_error.h"
#include "objects.h"

static const char *const counter_names[TRS_NR_COUNTERS] = {
	[TRS_READS] = "reads",
	[TRS_READ_BYTES] = "read_bytes",
	[TRS_WRITES] = "writes",
	[TRS_WRITE_BYTES] = "write_bytes",
	[TRS_OTHER_OPS] = "other_ops",
	[TRS_ERRORS] = "errors",
	[TRS_MESSAGES_SENT] = "messages_sent",
	[TRS_MESSAGES_RECEIVED] = "messages_received",
	[TRS_CREDIT_STALLS] = "credit_stalls",
	[TRS_SEND_QUEUE_STALLS] = "send_queue_stalls",
	[TRS_DIGEST_ERRORS] = "digest_errors",
	[TRS_FAILOVERS] = "failovers",
	[TRS_RECONNECTS] = "reconnects",
	[TRS_RECONNECT_FAILURES] = "reconnect_failures",
	[TRS_RETRIES] = "retries",
	[TRS_FENCES] = "fences",
	[TRS_REGISTRATIONS] = "registrations",
	[TRS_POLLED] = "polled",
};

/**
 * trs_get_counter_name() - name a counter for a file of totals
 * @counter: the counter
 *
 * Context: Any.
 * Return: A constant string.
 */
const char *trs_get_counter_name(enum trs_counter counter)
{
	return counter_names[counter];
}
EXPORT_SYMBOL_GPL(trs_get_counter_name);

/**
 * trs_rdma_show() - format the columns that both ends have in stats/rdma
 * @stats: the path's counters
 * @inflight: the last column, which no newline follows
 * @page: the sysfs buffer
 *
 * Context: Any.
 * Return: The length of the text.
 */
ssize_t trs_rdma_show(struct trs_stats *stats, unsigned long inflight, char *page)
{
	return scnprintf(page, PAGE_SIZE, "%llu %llu %llu %llu %lu",
			 trs_stats_read(stats, TRS_READS), trs_stats_read(stats, TRS_READ_BYTES),
			 trs_stats_read(stats, TRS_WRITES),
			 trs_stats_read(stats, TRS_WRITE_BYTES), inflight);
}
EXPORT_SYMBOL_GPL(trs_rdma_show);

/**
 * trs_totals_show() - format stats/totals
 * @stats: the path's counters
 * @nr_counters: how many of enum trs_counter this end has
 * @inflight: the value of the last line
 * @page: the sysfs buffer
 *
 * Context: Any.
 * Return: The length of the text.
 */
ssize_t trs_totals_show(struct trs_stats *stats, unsigned int nr_counters, unsigned long inflight,
			char *page)
{
	unsigned int i;
	int len = 0;

	for (i = 0; i < nr_counters; i++)
		len += sysfs_emit_at(page, len, "%s %llu\n", counter_names[i],
				     trs_stats_get_total(stats, i));
	return len + sysfs_emit_at(page, len, "inflight %lu\n", inflight);
}
EXPORT_SYMBOL_GPL(trs_totals_show);

static int check_reset(void *unused, char *text, struct trs_error *error)
{
	return trs_expect_one(text, error);
}

/**
 * trs_reset_store() - reset counters if "1" was written
 * @stats: the path's counters
 * @counter_mask: one bit for each enum trs_counter to reset
 * @attr: the file
 * @page: the sysfs buffer
 * @len: the length of the write
 *
 * Context: Process context.
 * Return: @len or a negative errno.
 */
ssize_t trs_reset_store(struct trs_stats *stats, unsigned long counter_mask,
			struct kobj_attribute *attr, const char *page, size_t len)
{
	ssize_t result = trs_store(THIS_MODULE, &attr->attr, check_reset, NULL, page, len);
	unsigned int i;

	if (result < 0)
		return result;
	for_each_set_bit(i, &counter_mask, TRS_NR_COUNTERS)
		trs_stats_reset(stats, i);
	return result;
}
EXPORT_SYMBOL_GPL(trs_reset_store);

static enum trs_counter get_attribute_counter(struct kobj_attribute *attr)
{
	return container_of(attr, struct trs_counter_attribute, file)->counter;
}

/**
 * trs_counter_show() - the show method of TRS_COUNTER_ATTR()
 * @kobj: the path's node
 * @attr: the file
 * @page: the sysfs buffer
 *
 * Context: Process context.
 * Return: The length of the text.
 */
ssize_t trs_counter_show(struct kobject *kobj, struct kobj_attribute *attr, char *page)
{
	return sysfs_emit(page, "%llu\n",
			  trs_stats_read(trs_sysfs_get_object(kobj), get_attribute_counter(attr)));
}
EXPORT_SYMBOL_GPL(trs_counter_show);

/**
 * trs_counter_store() - the store method of TRS_COUNTER_ATTR()
 * @kobj: the path's node
 * @attr: the file
 * @page: the sysfs buffer
 * @len: the length of the write
 *
 * Context: Process context.
 * Return: @len or a negative errno.
 */
ssize_t trs_counter_store(struct kobject *kobj, struct kobj_attribute *attr, const char *page,
			  size_t len)
{
	return trs_reset_store(trs_sysfs_get_object(kobj), BIT(get_attribute_counter(attr)), attr,
			       page, len);
}
EXPORT_SYMBOL_GPL(trs_counter_store);
