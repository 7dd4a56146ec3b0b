/* SPDX-License-Identifier: GPL-2.0-or-later */
#ifndef TRS_SYSFS_COUNTERS_H
#define TRS_SYSFS_COUNTERS_H

#include <linux/device.h>

#include "../multipath/stats.h"

/* On either end, the object of a path's sysfs node is its struct trs_stats. */
struct trs_counter_attribute {
	struct kobj_attribute file;
	enum trs_counter counter;
};

#define TRS_COUNTER_ATTR(_name, _counter) \
	struct trs_counter_attribute _name##_attr = { \
		__ATTR(_name, 0644, trs_counter_show, trs_counter_store), _counter }

ssize_t trs_counter_show(struct kobject *kobj, struct kobj_attribute *attr, char *page);
ssize_t trs_counter_store(struct kobject *kobj, struct kobj_attribute *attr, const char *page,
			  size_t len);
const char *trs_get_counter_name(enum trs_counter counter);
ssize_t trs_rdma_show(struct trs_stats *stats, unsigned long inflight, char *page);
ssize_t trs_totals_show(struct trs_stats *stats, unsigned int nr_counters, unsigned long inflight,
			char *page);
ssize_t trs_reset_store(struct trs_stats *stats, unsigned long counter_mask,
			struct kobj_attribute *attr, const char *page, size_t len);

#define TRS_RDMA_COUNTERS	(BIT(TRS_READS) | BIT(TRS_READ_BYTES) | BIT(TRS_WRITES) | \
				 BIT(TRS_WRITE_BYTES) | BIT(TRS_FAILOVERS))
#define TRS_ALL_COUNTERS	(BIT(TRS_NR_COUNTERS) - 1)

#endif
