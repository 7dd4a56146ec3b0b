// SPDX-License-Identifier: GPL-2.0-or-later
/*
 * /sys/class/trs-server/SESSION
 *
 * These directories are removed under the config lock, so no attribute here may take it.
 */
#include "../../multipath/server/lock.h"
#include "../../multipath/server/path_report.h"
#include "../common.h"
#include "session.h"

struct class trs_server_class = { .name = "trs-server" };

static struct trs_server_session *to_session(struct device *dev)
{
	return trs_sysfs_device_get_object(dev);
}

static ssize_t sessname_show(struct device *dev, struct device_attribute *attr, char *page)
{
	return sysfs_emit(page, "%s\n", to_session(dev)->login.sessname);
}
static DEVICE_ATTR_RO(sessname);

static ssize_t clt_hostname_show(struct device *dev, struct device_attribute *attr, char *page)
{
	return sysfs_emit(page, "%s\n", to_session(dev)->login.hostname);
}
static DEVICE_ATTR_RO(clt_hostname);

static ssize_t host_id_show(struct device *dev, struct device_attribute *attr, char *page)
{
	return sysfs_emit(page, "%pUb\n", &to_session(dev)->login.host_id);
}
static DEVICE_ATTR_RO(host_id);

static ssize_t key_show(struct device *dev, struct device_attribute *attr, char *page)
{
	struct trs_server_session *session = to_session(dev);
	ssize_t len;

	mutex_lock(&session->fence_lock);
	len = sysfs_emit(page, "%s\n", session->login.key);
	mutex_unlock(&session->fence_lock);
	return len;
}
static DEVICE_ATTR_RO(key);

static ssize_t tls_show(struct device *dev, struct device_attribute *attr, char *page)
{
	return sysfs_emit(page, "%d\n", to_session(dev)->has_tls);
}
static DEVICE_ATTR_RO(tls);

static ssize_t dialect_show(struct device *dev, struct device_attribute *attr, char *page)
{
	return sysfs_emit(page, "%s\n", to_session(dev)->protocol->name);
}
static DEVICE_ATTR_RO(dialect);

static ssize_t lost_path_count_show(struct device *dev, struct device_attribute *attr, char *page)
{
	struct trs_path_report report;

	if (!to_session(dev)->supports_path_report)
		return sysfs_emit(page, "\n");
	trs_get_path_report(to_session(dev), &report);
	return sysfs_emit(page, "%u\n", le32_to_cpu(report.lost_count));
}
static DEVICE_ATTR_RO(lost_path_count);

static ssize_t lost_paths_show(struct device *dev, struct device_attribute *attr, char *page)
{
	struct trs_path_report report;

	trs_get_path_report(to_session(dev), &report);
	return sysfs_emit(page, "%s\n", report.names);
}
static DEVICE_ATTR_RO(lost_paths);

static struct attribute *session_attrs[] = {
	&dev_attr_sessname.attr,
	&dev_attr_clt_hostname.attr,
	&dev_attr_host_id.attr,
	&dev_attr_key.attr,
	&dev_attr_tls.attr,
	&dev_attr_dialect.attr,
	&dev_attr_lost_path_count.attr,
	&dev_attr_lost_paths.attr,
	NULL
};
ATTRIBUTE_GROUPS(session);

static bool is_name_in_use(const char *name)
{
	struct device *dev = class_find_device_by_name(&trs_server_class, name);

	put_device(dev);
	return dev;
}

int trs_server_session_sysfs_add(struct trs_server_session *session)
{
	/* Session names contain no dot, so a suffixed name cannot collide with one. */
	static unsigned int last_suffix;
	char name[TRS_NAME_SIZE];

	trs_assert_config_locked();
	strscpy(name, session->login.sessname, sizeof(name));
	while (is_name_in_use(name))
		snprintf(name, sizeof(name), "%.240s.%u", session->login.sessname, ++last_suffix);
	session->sysfs_node = trs_sysfs_device_add(&trs_server_class, name, session, session_groups,
						   "paths");
	return PTR_ERR_OR_ZERO(session->sysfs_node);
}

void trs_server_session_sysfs_remove(struct trs_server_session *session)
{
	trs_sysfs_device_remove(session->sysfs_node);
}
