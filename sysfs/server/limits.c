// SPDX-License-Identifier: GPL-2.0-or-later
/* The rate limits in /sys/class/trs-server/ctl/exports/NAME */
#include <linux/module.h>

#include "../../blkdev/server/registry.h"
#include "../../blkdev/server/throttle.h"
#include "../common.h"
#include "limits.h"

static ssize_t max_iops_show(struct kobject *kobj, struct kobj_attribute *attr, char *page)
{
	return sysfs_emit(page, "%llu\n",
			  trs_export_get_limits(trs_sysfs_get_object(kobj)).max_iops);
}

static int parse_limit(const char *(*parse)(const char *value, void *field), const char *text,
		       u64 *limit, struct trs_error *error)
{
	const char *error_message = parse(text, limit);

	return error_message ?
	       trs_set_error(error, -EINVAL, "value \"%.64s\" %s", text, error_message) : 0;
}

static int set_max_iops(void *export, char *text, struct trs_error *error)
{
	u64 max_iops;

	if (parse_limit(trs_parse_max_iops, text, &max_iops, error))
		return -EINVAL;
	trs_export_change_limits(export, &max_iops, NULL);
	return 0;
}

static ssize_t max_iops_store(struct kobject *kobj, struct kobj_attribute *attr, const char *page,
			      size_t len)
{
	return trs_store(THIS_MODULE, &attr->attr, set_max_iops, trs_sysfs_get_object(kobj), page,
			 len);
}
static TRS_ATTR_RW(max_iops);

static ssize_t max_bandwidth_show(struct kobject *kobj, struct kobj_attribute *attr, char *page)
{
	return sysfs_emit(page, "%llu\n",
			  trs_export_get_limits(trs_sysfs_get_object(kobj)).max_bandwidth);
}

static int set_max_bandwidth(void *export, char *text, struct trs_error *error)
{
	u64 max_bandwidth;

	if (parse_limit(trs_parse_max_bandwidth, text, &max_bandwidth, error))
		return -EINVAL;
	trs_export_change_limits(export, NULL, &max_bandwidth);
	return 0;
}

static ssize_t max_bandwidth_store(struct kobject *kobj, struct kobj_attribute *attr,
				   const char *page, size_t len)
{
	return trs_store(THIS_MODULE, &attr->attr, set_max_bandwidth, trs_sysfs_get_object(kobj),
			 page, len);
}
static TRS_ATTR_RW(max_bandwidth);

static ssize_t throttled_requests_show(struct kobject *kobj, struct kobj_attribute *attr,
				       char *page)
{
	struct trs_export *export = trs_sysfs_get_object(kobj);

	return sysfs_emit(page, "%u\n", READ_ONCE(export->throttle.waiting_count));
}
static TRS_ATTR_RO(throttled_requests);

static struct attribute *limits_attrs[] = {
	&max_iops_attr.attr,
	&max_bandwidth_attr.attr,
	&throttled_requests_attr.attr,
	NULL
};

const struct attribute_group trs_export_limits_group = { .attrs = limits_attrs };
