// SPDX-License-Identifier: GPL-2.0-or-later
/* /sys/class/trs-client/SESSION/paths/PATH/stats */
#include "path.h"
#include "stats.h"

static TRS_COUNTER_ATTR(other_ops, TRS_OTHER_OPS);
static TRS_COUNTER_ATTR(errors, TRS_ERRORS);
static TRS_COUNTER_ATTR(retries, TRS_RETRIES);
static TRS_COUNTER_ATTR(fences, TRS_FENCES);
static TRS_COUNTER_ATTR(messages_sent, TRS_MESSAGES_SENT);
static TRS_COUNTER_ATTR(messages_received, TRS_MESSAGES_RECEIVED);
static TRS_COUNTER_ATTR(credit_stalls, TRS_CREDIT_STALLS);
static TRS_COUNTER_ATTR(send_queue_stalls, TRS_SEND_QUEUE_STALLS);
static TRS_COUNTER_ATTR(digest_errors, TRS_DIGEST_ERRORS);
static TRS_COUNTER_ATTR(registrations, TRS_REGISTRATIONS);
static TRS_COUNTER_ATTR(polled, TRS_POLLED);

static ssize_t rdma_show(struct kobject *kobj, struct kobj_attribute *attr, char *page)
{
	int len = trs_rdma_show(trs_sysfs_get_object(kobj), trs_path_count_inflight(to_path(kobj)),
				page);

	return len + sysfs_emit_at(page, len, " %llu\n",
				   trs_stats_read(trs_sysfs_get_object(kobj), TRS_FAILOVERS));
}

static ssize_t rdma_store(struct kobject *kobj, struct kobj_attribute *attr, const char *page,
			  size_t len)
{
	return trs_reset_store(trs_sysfs_get_object(kobj), TRS_RDMA_COUNTERS, attr, page, len);
}
static TRS_ATTR_RW(rdma);

static ssize_t reconnects_show(struct kobject *kobj, struct kobj_attribute *attr, char *page)
{
	return sysfs_emit(page, "%llu %llu\n",
			  trs_stats_read(trs_sysfs_get_object(kobj), TRS_RECONNECTS),
			  trs_stats_read(trs_sysfs_get_object(kobj), TRS_RECONNECT_FAILURES));
}

static ssize_t reconnects_store(struct kobject *kobj, struct kobj_attribute *attr,
				const char *page, size_t len)
{
	return trs_reset_store(trs_sysfs_get_object(kobj),
			       BIT(TRS_RECONNECTS) | BIT(TRS_RECONNECT_FAILURES), attr, page, len);
}
static TRS_ATTR_RW(reconnects);

static struct kobj_attribute cpu_migration_to_attr;

static int get_migration_kind(const struct kobj_attribute *attr)
{
	return attr == &cpu_migration_to_attr ? TRS_MIGRATED_TO : TRS_MIGRATED_FROM;
}

static ssize_t migrations_show(struct kobject *kobj, struct kobj_attribute *attr, char *page)
{
	int cpu, len = 0, kind = get_migration_kind(attr);

	for_each_possible_cpu(cpu) {
		struct trs_migrations *counts = per_cpu_ptr(to_path(kobj)->migrations, cpu);
		long baseline = atomic_long_read_acquire(&counts->baseline[kind]);

		len += scnprintf(page + len, PAGE_SIZE - 1 - len, "%s%lu", len ? " " : "",
				 atomic_long_read(&counts->count[kind]) - baseline);
	}
	return len + sysfs_emit_at(page, len, "\n");
}

static void reset_migrations(struct trs_path *path, int kind)
{
	int cpu;

	for_each_possible_cpu(cpu) {
		struct trs_migrations *counts = per_cpu_ptr(path->migrations, cpu);

		atomic_long_set_release(&counts->baseline[kind],
					atomic_long_read(&counts->count[kind]));
	}
}

static ssize_t migrations_store(struct kobject *kobj, struct kobj_attribute *attr,
				const char *page, size_t len)
{
	ssize_t result = trs_reset_store(trs_sysfs_get_object(kobj), 0, attr, page, len);

	if (result >= 0)
		reset_migrations(to_path(kobj), get_migration_kind(attr));
	return result;
}

static struct kobj_attribute cpu_migration_from_attr =
	__ATTR(cpu_migration_from, 0644, migrations_show, migrations_store);
static struct kobj_attribute cpu_migration_to_attr =
	__ATTR(cpu_migration_to, 0644, migrations_show, migrations_store);

static ssize_t reset_all_store(struct kobject *kobj, struct kobj_attribute *attr,
			       const char *page, size_t len)
{
	ssize_t result = trs_reset_store(trs_sysfs_get_object(kobj), TRS_ALL_COUNTERS, attr, page,
					 len);

	if (result >= 0) {
		reset_migrations(to_path(kobj), TRS_MIGRATED_FROM);
		reset_migrations(to_path(kobj), TRS_MIGRATED_TO);
	}
	return result;
}
static TRS_ATTR_WO(reset_all);

static ssize_t totals_show(struct kobject *kobj, struct kobj_attribute *attr, char *page)
{
	return trs_totals_show(trs_sysfs_get_object(kobj), TRS_NR_COUNTERS,
			       trs_path_count_inflight(to_path(kobj)), page);
}
static TRS_ATTR_RO(totals);

static struct attribute *stats_attrs[] = {
	&rdma_attr.attr,
	&reconnects_attr.attr,
	&cpu_migration_from_attr.attr,
	&cpu_migration_to_attr.attr,
	&other_ops_attr.file.attr,
	&errors_attr.file.attr,
	&retries_attr.file.attr,
	&fences_attr.file.attr,
	&messages_sent_attr.file.attr,
	&messages_received_attr.file.attr,
	&credit_stalls_attr.file.attr,
	&send_queue_stalls_attr.file.attr,
	&digest_errors_attr.file.attr,
	&registrations_attr.file.attr,
	&polled_attr.file.attr,
	&reset_all_attr.attr,
	&totals_attr.attr,
	NULL
};

const struct attribute_group trs_stats_group = { .name = "stats", .attrs = stats_attrs };
