// SPDX-License-Identifier: GPL-2.0-or-later
/* /sys/class/trs-server/ctl/exports/NAME/stats */
#include <linux/module.h>

#include "../../blkdev/server/stats.h"
#include "../common.h"
#include "export_stats.h"

/* The buckets are cumulative, as in Prometheus. */
static ssize_t emit_counters(const struct trs_io_counters *counters, char *page)
{
	u64 cumulative_count = 0;
	unsigned int index;
	int len = 0;

	for (index = 0; index < TRS_NR_OP_COUNTERS; index++)
		len += sysfs_emit_at(page, len, "%s %llu\n", trs_get_counter_name(index),
				     counters->count[index]);
	len += sysfs_emit_at(page, len, "inflight %llu\n", counters->inflight);
	for (index = 0; index < TRS_NR_LATENCY_BUCKETS - 1; index++) {
		cumulative_count += counters->latency_buckets[index];
		len += sysfs_emit_at(page, len, "latency_le_%uus %llu\n",
				     trs_get_bucket_bound_us(index), cumulative_count);
	}
	return len + sysfs_emit_at(page, len, "latency_count %llu\nlatency_sum_ns %llu\n",
				   cumulative_count + counters->latency_buckets[index],
				   counters->latency_sum_ns);
}

static bool is_since_reset(const struct kobj_attribute *attr)
{
	return !strcmp(attr->attr.name, "since_reset");
}

static ssize_t show_export_counters(struct kobject *kobj, struct kobj_attribute *attr, char *page)
{
	struct trs_io_counters counters;

	trs_export_read_counters(trs_sysfs_get_object(kobj), is_since_reset(attr), &counters);
	return emit_counters(&counters, page);
}

static struct kobj_attribute export_totals_attr = __ATTR(totals, 0444, show_export_counters, NULL);
static struct kobj_attribute export_since_reset_attr =
	__ATTR(since_reset, 0444, show_export_counters, NULL);

static int reset_counters(void *export, char *text, struct trs_error *error)
{
	if (trs_expect_one(text, error))
		return -EINVAL;
	trs_export_reset_counters(export);
	return 0;
}

static ssize_t reset_all_store(struct kobject *kobj, struct kobj_attribute *attr, const char *page,
			       size_t len)
{
	return trs_store(THIS_MODULE, &attr->attr, reset_counters, trs_sysfs_get_object(kobj), page,
			 len);
}
static TRS_ATTR_WO(reset_all);

static struct attribute *export_stats_attrs[] = {
	&export_totals_attr.attr,
	&export_since_reset_attr.attr,
	&reset_all_attr.attr,
	NULL
};
ATTRIBUTE_GROUPS(export_stats);

static ssize_t show_client_counters(struct kobject *kobj, struct kobj_attribute *attr, char *page)
{
	struct trs_io_counters counters;

	trs_client_read_counters(trs_sysfs_get_object(kobj), is_since_reset(attr), &counters);
	return emit_counters(&counters, page);
}

static struct kobj_attribute client_totals_attr = __ATTR(totals, 0444, show_client_counters, NULL);
static struct kobj_attribute client_since_reset_attr =
	__ATTR(since_reset, 0444, show_client_counters, NULL);

static ssize_t client_show(struct kobject *kobj, struct kobj_attribute *attr, char *page)
{
	struct trs_client_stats *client = trs_sysfs_get_object(kobj);
	char hostname[TRS_HOSTNAME_SIZE];

	trs_client_get_hostname(client, hostname);
	return sysfs_emit(page, "%pUb %s %s %s\n", &client->host_id, hostname[0] ? hostname : "-",
			  client->sessname,
			  READ_ONCE(client->handle_count) ? "connected" : "disconnected");
}
static TRS_ATTR_RO(client);

static struct attribute *client_stats_attrs[] = {
	&client_attr.attr,
	&client_totals_attr.attr,
	&client_since_reset_attr.attr,
	NULL
};
ATTRIBUTE_GROUPS(client_stats);

/* Stores the node in *@result unless it fails. */
static int add_node(void **result, struct trs_sysfs_node *parent, const char *name, void *object,
		    const struct attribute_group **groups)
{
	struct trs_sysfs_node *node = trs_sysfs_node_add(&parent->kobj, name, object, groups);

	if (!IS_ERR(node))
		*result = node;
	return PTR_ERR_OR_ZERO(node);
}

/* After a failure too, the caller calls trs_export_stats_sysfs_remove(). */
int trs_export_stats_sysfs_add(struct trs_export *export)
{
	struct trs_export_stats *stats = export->stats;

	return add_node(&stats->sysfs_node, export->sysfs_node, "stats", export,
			export_stats_groups) ?:
	       add_node(&stats->clients_sysfs_node, stats->sysfs_node, "clients", NULL, NULL);
}

void trs_export_stats_sysfs_remove(struct trs_export *export)
{
	trs_sysfs_node_remove(export->stats->clients_sysfs_node);
	trs_sysfs_node_remove(export->stats->sysfs_node);
}

int trs_client_stats_sysfs_add(struct trs_client_stats *client)
{
	char name[sizeof("4294967295")];

	snprintf(name, sizeof(name), "%u", client->number);
	return add_node(&client->sysfs_node, client->export->stats->clients_sysfs_node, name,
			client, client_stats_groups);
}

void trs_client_stats_sysfs_remove(struct trs_client_stats *client)
{
	trs_sysfs_node_remove(client->sysfs_node);
}
