// SPDX-License-Identifier: GPL-2.0-or-later
/*
 * /sys/class/trs-server/SESSION/paths/PATH
 *
 * These directories are removed under the config lock, so no attribute here may take it.
 */
#include <linux/module.h>

#include "../../multipath/server/paths.h"
#include "../common.h"
#include "path.h"

static struct trs_server_path *to_path(struct kobject *kobj)
{
	return container_of(trs_sysfs_get_object(kobj), struct trs_server_path, stats);
}

static ssize_t src_addr_show(struct kobject *kobj, struct kobj_attribute *attr, char *page)
{
	return trs_addr_show(&to_path(kobj)->link.route, &to_path(kobj)->link.route.src, page);
}
static TRS_ATTR_RO(src_addr);

static ssize_t dst_addr_show(struct kobject *kobj, struct kobj_attribute *attr, char *page)
{
	return trs_addr_show(&to_path(kobj)->link.route, &to_path(kobj)->link.route.dst, page);
}
static TRS_ATTR_RO(dst_addr);

static ssize_t transport_show(struct kobject *kobj, struct kobj_attribute *attr, char *page)
{
	return trs_transport_show(&to_path(kobj)->link.route, page);
}
static TRS_ATTR_RO(transport);

static ssize_t hca_name_show(struct kobject *kobj, struct kobj_attribute *attr, char *page)
{
	return sysfs_emit(page, "%s\n", to_path(kobj)->link.hca_name);
}
static TRS_ATTR_RO(hca_name);

static ssize_t hca_port_show(struct kobject *kobj, struct kobj_attribute *attr, char *page)
{
	return sysfs_emit(page, "%u\n", to_path(kobj)->link.hca_port);
}
static TRS_ATTR_RO(hca_port);

static int disconnect_path(void *link, char *text, struct trs_error *error)
{
	int err = trs_expect_one(text, error);

	if (!err)
		trs_link_fail(link, -ECANCELED, "disconnected through sysfs");
	return err;
}

static ssize_t disconnect_store(struct kobject *kobj, struct kobj_attribute *attr,
				const char *page, size_t len)
{
	return trs_store(THIS_MODULE, &attr->attr, disconnect_path, &to_path(kobj)->link, page,
			 len);
}
static TRS_ATTR_WO(disconnect);

static struct attribute *path_attrs[] = {
	&src_addr_attr.attr,
	&dst_addr_attr.attr,
	&transport_attr.attr,
	&hca_name_attr.attr,
	&hca_port_attr.attr,
	&disconnect_attr.attr,
	NULL
};

static TRS_COUNTER_ATTR(other_ops, TRS_OTHER_OPS);
static TRS_COUNTER_ATTR(errors, TRS_ERRORS);
static TRS_COUNTER_ATTR(messages_sent, TRS_MESSAGES_SENT);
static TRS_COUNTER_ATTR(messages_received, TRS_MESSAGES_RECEIVED);
static TRS_COUNTER_ATTR(credit_stalls, TRS_CREDIT_STALLS);
static TRS_COUNTER_ATTR(send_queue_stalls, TRS_SEND_QUEUE_STALLS);
static TRS_COUNTER_ATTR(digest_errors, TRS_DIGEST_ERRORS);

static ssize_t rdma_show(struct kobject *kobj, struct kobj_attribute *attr, char *page)
{
	int len = trs_rdma_show(trs_sysfs_get_object(kobj),
				trs_server_path_count_inflight(to_path(kobj)), page);

	return len + sysfs_emit_at(page, len, "\n");
}

static ssize_t rdma_store(struct kobject *kobj, struct kobj_attribute *attr, const char *page,
			  size_t len)
{
	return trs_reset_store(trs_sysfs_get_object(kobj), TRS_RDMA_COUNTERS, attr, page, len);
}
static TRS_ATTR_RW(rdma);

static ssize_t reset_all_store(struct kobject *kobj, struct kobj_attribute *attr,
			       const char *page, size_t len)
{
	return trs_reset_store(trs_sysfs_get_object(kobj), TRS_ALL_COUNTERS, attr, page, len);
}
static TRS_ATTR_WO(reset_all);

static ssize_t totals_show(struct kobject *kobj, struct kobj_attribute *attr, char *page)
{
	return trs_totals_show(trs_sysfs_get_object(kobj), TRS_NR_SERVER_COUNTERS,
			       trs_server_path_count_inflight(to_path(kobj)), page);
}
static TRS_ATTR_RO(totals);

static struct attribute *stats_attrs[] = {
	&rdma_attr.attr,
	&other_ops_attr.file.attr,
	&errors_attr.file.attr,
	&messages_sent_attr.file.attr,
	&messages_received_attr.file.attr,
	&credit_stalls_attr.file.attr,
	&send_queue_stalls_attr.file.attr,
	&digest_errors_attr.file.attr,
	&reset_all_attr.attr,
	&totals_attr.attr,
	NULL
};

static const struct attribute_group path_group = { .attrs = path_attrs };
static const struct attribute_group stats_group = { .name = "stats", .attrs = stats_attrs };
static const struct attribute_group *path_groups[] = { &path_group, &stats_group, NULL };

int trs_server_path_sysfs_add(struct trs_server_path *path)
{
	struct trs_sysfs_device *session = path->session->sysfs_node;
	char name[TRS_ROUTE_TEXT_SIZE];
	struct trs_sysfs_node *node;

	node = trs_sysfs_node_add(session->children, trs_format_route(&path->link.route, name),
				  &path->stats, path_groups);
	if (!IS_ERR(node))
		path->sysfs_node = node;
	return PTR_ERR_OR_ZERO(node);
}

void trs_server_path_sysfs_remove(struct trs_server_path *path)
{
	trs_sysfs_node_remove(path->sysfs_node);
}
