// SPDX-License-Identifier: GPL-2.0-or-later
/* /sys/class/trs-client/SESSION/paths/PATH */
#include <linux/module.h>

#include "../../multipath/client/path_control.h"
#include "../../multipath/client/session.h"
#include "path.h"
#include "session.h"
#include "stats.h"

static const char *const health_names[] = {
	[TRS_OK] = "ok",
	[TRS_SLOW] = "slow",
	[TRS_MARGINAL] = "benched",
	[TRS_UNRESPONSIVE] = "quiet",
	[TRS_DOWN] = "down",
	[TRS_STOPPED] = "stopped",
};

static ssize_t state_show(struct kobject *kobj, struct kobj_attribute *attr, char *page)
{
	return sysfs_emit(page, "%s\n",
			  trs_path_is_live(to_path(kobj)) ? "connected" : "disconnected");
}
static TRS_ATTR_RO(state);

static ssize_t health_show(struct kobject *kobj, struct kobj_attribute *attr, char *page)
{
	if (trs_path_is_standby(to_path(kobj)))
		return sysfs_emit(page, "standby\n");
	return sysfs_emit(page, "%s\n", health_names[trs_path_get_health(to_path(kobj))]);
}
static TRS_ATTR_RO(health);

static ssize_t priority_show(struct kobject *kobj, struct kobj_attribute *attr, char *page)
{
	return sysfs_emit(page, "%u\n", READ_ONCE(to_path(kobj)->priority));
}

static int set_priority(void *path, char *text, struct trs_error *error)
{
	int priority, err = trs_parse_number(text, 0, TRS_MAX_PRIORITY, &priority, error);

	if (!err)
		trs_path_set_priority(path, priority);
	return err;
}

static ssize_t priority_store(struct kobject *kobj, struct kobj_attribute *attr, const char *page,
			      size_t len)
{
	return trs_store(THIS_MODULE, &attr->attr, set_priority, to_path(kobj), page, len);
}
static TRS_ATTR_RW(priority);

/* For text that changes under the session's lock. */
static ssize_t show_text(struct trs_path *path, const char *text, char *page)
{
	ssize_t len;

	spin_lock_irq(&path->session->lock);
	len = sysfs_emit(page, "%s\n", text);
	spin_unlock_irq(&path->session->lock);
	return len;
}

static ssize_t hca_name_show(struct kobject *kobj, struct kobj_attribute *attr, char *page)
{
	return show_text(to_path(kobj), to_path(kobj)->hca_name, page);
}
static TRS_ATTR_RO(hca_name);

static ssize_t last_error_show(struct kobject *kobj, struct kobj_attribute *attr, char *page)
{
	return show_text(to_path(kobj), to_path(kobj)->last_error.text, page);
}
static TRS_ATTR_RO(last_error);

static ssize_t hca_port_show(struct kobject *kobj, struct kobj_attribute *attr, char *page)
{
	return sysfs_emit(page, "%u\n", READ_ONCE(to_path(kobj)->hca_port));
}
static TRS_ATTR_RO(hca_port);

static ssize_t src_addr_show(struct kobject *kobj, struct kobj_attribute *attr, char *page)
{
	return trs_addr_show(&to_path(kobj)->route, &to_path(kobj)->route.src, page);
}
static TRS_ATTR_RO(src_addr);

static ssize_t dst_addr_show(struct kobject *kobj, struct kobj_attribute *attr, char *page)
{
	return trs_addr_show(&to_path(kobj)->route, &to_path(kobj)->route.dst, page);
}
static TRS_ATTR_RO(dst_addr);

static ssize_t transport_show(struct kobject *kobj, struct kobj_attribute *attr, char *page)
{
	return trs_transport_show(&to_path(kobj)->route, page);
}
static TRS_ATTR_RO(transport);

static ssize_t cur_latency_show(struct kobject *kobj, struct kobj_attribute *attr, char *page)
{
	return sysfs_emit(page, "%llu ns\n",
			  (u64)READ_ONCE(to_path(kobj)->latency.average_us) * NSEC_PER_USEC);
}
static TRS_ATTR_RO(cur_latency);

static struct kobj_attribute remove_path_attr;

static int remove_path(void *kobj, char *text, struct trs_error *error)
{
	struct trs_path *path = to_path(kobj);
	struct trs_session *session = path->session;
	struct kernfs_node *file;

	if (trs_expect_one(text, error))
		return -EINVAL;
	if (!trs_session_hold(session))
		return 0;
	/*
	 * The removal deletes this file, which then no longer pins the path, so take a reference.
	 */
	kref_get(&path->ref);
	file = sysfs_break_active_protection(kobj, &remove_path_attr.attr);
	trs_path_remove(path);
	trs_path_put(path);
	trs_session_release(session);
	if (file)
		sysfs_unbreak_active_protection(file);
	return 0;
}

static ssize_t remove_path_store(struct kobject *kobj, struct kobj_attribute *attr,
				 const char *page, size_t len)
{
	return trs_store(THIS_MODULE, &attr->attr, remove_path, kobj, page, len);
}
static TRS_ATTR_WO(remove_path);

static int disconnect_path(void *path, char *text, struct trs_error *error)
{
	int err = trs_expect_one(text, error);

	if (!err)
		trs_path_disconnect(path);
	return err;
}

static ssize_t disconnect_store(struct kobject *kobj, struct kobj_attribute *attr,
				const char *page, size_t len)
{
	return trs_store(THIS_MODULE, &attr->attr, disconnect_path, to_path(kobj), page, len);
}
static TRS_ATTR_WO(disconnect);

static int reconnect_path(void *path, char *text, struct trs_error *error)
{
	return trs_expect_one(text, error) ?: trs_path_reconnect(path, error);
}

static ssize_t reconnect_store(struct kobject *kobj, struct kobj_attribute *attr,
			       const char *page, size_t len)
{
	return trs_store(THIS_MODULE, &attr->attr, reconnect_path, to_path(kobj), page, len);
}
static TRS_ATTR_WO(reconnect);

static struct attribute *path_attrs[] = {
	&state_attr.attr,
	&health_attr.attr,
	&priority_attr.attr,
	&hca_name_attr.attr,
	&hca_port_attr.attr,
	&src_addr_attr.attr,
	&dst_addr_attr.attr,
	&transport_attr.attr,
	&cur_latency_attr.attr,
	&last_error_attr.attr,
	&remove_path_attr.attr,
	&disconnect_attr.attr,
	&reconnect_attr.attr,
	NULL
};

static const struct attribute_group path_group = { .attrs = path_attrs };
static const struct attribute_group *path_groups[] = { &path_group, &trs_stats_group, NULL };

int trs_path_sysfs_add(struct trs_path *path)
{
	struct trs_sysfs_device *session = path->session->sysfs_node;
	char name[TRS_ROUTE_TEXT_SIZE];
	struct trs_sysfs_node *node;

	node = trs_sysfs_node_add(session->children, trs_format_route(&path->route, name),
				  &path->stats, path_groups);
	if (!IS_ERR(node))
		path->sysfs_node = node;
	return PTR_ERR_OR_ZERO(node);
}

void trs_path_sysfs_remove(struct trs_path *path)
{
	trs_sysfs_node_remove(path->sysfs_node);
}
