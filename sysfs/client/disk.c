// SPDX-License-Identifier: GPL-2.0-or-later
/* /sys/block/trsN/trs */
#include <linux/module.h>

#include "../../blkdev/client/access_mode.h"
#include "../../blkdev/client/remap.h"
#include "../../blkdev/client/state.h"
#include "../../blkdev/client/throttle.h"
#include "../../multipath/client/denial.h"
#include "disk.h"
#include "mirror.h"

static struct trs_disk *to_disk(struct kobject *kobj)
{
	return trs_sysfs_get_object(kobj);
}

static struct kobj_attribute unmap_device_attr;

static int unmap_device(void *kobj, char *text, struct trs_error *error)
{
	struct trs_disk *disk = to_disk(kobj);
	bool force = !strcmp(text, "force");
	struct kernfs_node *file;
	int err;

	if (!force && strcmp(text, "normal"))
		return trs_set_error(error, -EINVAL, "\"%.64s\" is not normal or force", text);
	err = trs_unmap_begin(disk, force, error);
	if (err)
		return err;
	/* The unmap removes this file. */
	file = sysfs_break_active_protection(kobj, &unmap_device_attr.attr);
	err = trs_unmap_finish(disk, force, error);
	if (file)
		sysfs_unbreak_active_protection(file);
	return err;
}

static ssize_t unmap_device_store(struct kobject *kobj, struct kobj_attribute *attr,
				  const char *page, size_t len)
{
	return trs_store(THIS_MODULE, &attr->attr, unmap_device, kobj, page, len);
}
static TRS_ATTR_WO(unmap_device);

static int remap_device(void *disk, char *text, struct trs_error *error)
{
	return trs_expect_one(text, error) ?: trs_remap(disk, error);
}

static ssize_t remap_device_store(struct kobject *kobj, struct kobj_attribute *attr,
				  const char *page, size_t len)
{
	return trs_store(THIS_MODULE, &attr->attr, remap_device, to_disk(kobj), page, len);
}
static TRS_ATTR_WO(remap_device);

static ssize_t state_show(struct kobject *kobj, struct kobj_attribute *attr, char *page)
{
	struct trs_disk_status status;

	trs_disk_get_status(to_disk(kobj), &status);
	if (status.state == TRS_DISK_FAILED)
		return sysfs_emit(page, "failed: %s\n", status.reason.text);
	return sysfs_emit(page, "%s\n", status.state == TRS_DISK_OPEN ? "open" : "closed");
}
static TRS_ATTR_RO(state);

static ssize_t reason_show(struct kobject *kobj, struct kobj_attribute *attr, char *page)
{
	struct trs_disk_status status;

	trs_disk_get_status(to_disk(kobj), &status);
	return sysfs_emit(page, "%s\n", status.reason.text);
}
static TRS_ATTR_RO(reason);

static ssize_t error_code_show(struct kobject *kobj, struct kobj_attribute *attr, char *page)
{
	struct trs_disk_status status;

	trs_disk_get_status(to_disk(kobj), &status);
	return sysfs_emit(page, "%s\n", trs_get_error_code_name(status.error_code));
}
static TRS_ATTR_RO(error_code);

static ssize_t data_loss_show(struct kobject *kobj, struct kobj_attribute *attr, char *page)
{
	return sysfs_emit(page, "%d\n", trs_disk_has_flag(to_disk(kobj), TRS_DISK_DATA_LOSS));
}
static TRS_ATTR_RO(data_loss);

static ssize_t reservation_show(struct kobject *kobj, struct kobj_attribute *attr, char *page)
{
	struct trs_disk *disk = to_disk(kobj);

	if (trs_disk_has_flag(disk, TRS_DISK_READ_CONFLICT))
		return sysfs_emit(page, "denies-all\n");
	if (trs_disk_has_flag(disk, TRS_DISK_WRITE_CONFLICT))
		return sysfs_emit(page, "denies-writes\n");
	return sysfs_emit(page, "%s\n",
			  trs_disk_has_flag(disk, TRS_DISK_RESERVED) ? "allows-all" : "none");
}
static TRS_ATTR_RO(reservation);

static ssize_t session_show(struct kobject *kobj, struct kobj_attribute *attr, char *page)
{
	return sysfs_emit(page, "%s\n", to_disk(kobj)->session->login.sessname);
}
static TRS_ATTR_RO(session);

static ssize_t mapping_path_show(struct kobject *kobj, struct kobj_attribute *attr, char *page)
{
	return sysfs_emit(page, "%s\n", to_disk(kobj)->open.name);
}
static TRS_ATTR_RO(mapping_path);

static ssize_t access_mode_show(struct kobject *kobj, struct kobj_attribute *attr, char *page)
{
	return sysfs_emit(page, "%s\n", trs_get_access_name(READ_ONCE(to_disk(kobj)->open.access)));
}

static int set_access_mode(void *disk, char *text, struct trs_error *error)
{
	enum trs_access access;
	const char *error_message = trs_parse_access(text, &access);

	if (error_message)
		return trs_set_error(error, -EINVAL, "value \"%.64s\" %s", text, error_message);
	return trs_disk_set_access(disk, access, error);
}

static ssize_t access_mode_store(struct kobject *kobj, struct kobj_attribute *attr,
				 const char *page, size_t len)
{
	return trs_store(THIS_MODULE, &attr->attr, set_access_mode, to_disk(kobj), page, len);
}
static TRS_ATTR_RW(access_mode);

static ssize_t host_disk_show(struct kobject *kobj, struct kobj_attribute *attr, char *page)
{
	return sysfs_emit(page, "%d\n", to_disk(kobj)->host_disk);
}
static TRS_ATTR_RO(host_disk);

/* @field is an int. Returns NULL, or an error message for @value. */
const char *trs_parse_disk_timeout(const char *value, void *field)
{
	int *seconds = field;

	if (!strcmp(value, TRS_INHERIT_TIMEOUT_NAME))
		*seconds = TRS_INHERIT_TIMEOUT;
	else if (kstrtoint(value, 10, seconds) || *seconds < TRS_UNLIMITED ||
		 *seconds > TRS_MAX_TIMEOUT)
		return "is not from -1 to " __stringify(TRS_MAX_TIMEOUT) ", or "
		       TRS_INHERIT_TIMEOUT_NAME;
	return NULL;
}

static ssize_t no_path_timeout_show(struct kobject *kobj, struct kobj_attribute *attr, char *page)
{
	int seconds = READ_ONCE(to_disk(kobj)->session_disk.no_path_timeout);

	if (seconds == TRS_INHERIT_TIMEOUT)
		return sysfs_emit(page, TRS_INHERIT_TIMEOUT_NAME "\n");
	return sysfs_emit(page, "%d\n", seconds);
}

static int set_timeout(void *object, char *text, struct trs_error *error)
{
	struct trs_disk *disk = object;
	const char *error_message;
	int seconds;

	error_message = trs_parse_disk_timeout(text, &seconds);
	if (error_message)
		return trs_set_error(error, -EINVAL, "\"%.64s\" %s", text, error_message);
	trs_session_set_disk_timeout(disk->session, &disk->session_disk, seconds);
	return 0;
}

static ssize_t no_path_timeout_store(struct kobject *kobj, struct kobj_attribute *attr,
				     const char *page, size_t len)
{
	return trs_store(THIS_MODULE, &attr->attr, set_timeout, to_disk(kobj), page, len);
}
static TRS_ATTR_RW(no_path_timeout);

static ssize_t wwid_show(struct kobject *kobj, struct kobj_attribute *attr, char *page)
{
	const uuid_t *uuid = &to_disk(kobj)->open.uuid;

	return uuid_is_null(uuid) ? sysfs_emit(page, "\n") : sysfs_emit(page, "%pUb\n", uuid);
}
static TRS_ATTR_RO(wwid);

static ssize_t max_iops_show(struct kobject *kobj, struct kobj_attribute *attr, char *page)
{
	return sysfs_emit(page, "%llu\n", trs_disk_get_limits(to_disk(kobj)).max_iops);
}
static TRS_ATTR_RO(max_iops);

static ssize_t max_bandwidth_show(struct kobject *kobj, struct kobj_attribute *attr, char *page)
{
	return sysfs_emit(page, "%llu\n", trs_disk_get_limits(to_disk(kobj)).max_bandwidth);
}
static TRS_ATTR_RO(max_bandwidth);

static ssize_t throttled_requests_show(struct kobject *kobj, struct kobj_attribute *attr,
				       char *page)
{
	return sysfs_emit(page, "%u\n", READ_ONCE(to_disk(kobj)->throttle.waiting_count));
}
static TRS_ATTR_RO(throttled_requests);

/* Omits a line that does not fit in the page. */
static void emit_path(void *page, const char *path)
{
	size_t len = strlen(page);

	if (len + strlen(path) + 1 < PAGE_SIZE)
		sysfs_emit_at(page, len, "%s\n", path);
}

static ssize_t denied_paths_show(struct kobject *kobj, struct kobj_attribute *attr, char *page)
{
	struct trs_disk *disk = to_disk(kobj);

	page[0] = '\0';
	trs_session_list_denied_paths(disk->session, &disk->session_disk, emit_path, page);
	return strlen(page);
}
static TRS_ATTR_RO(denied_paths);

static struct attribute *disk_attrs[] = {
	&unmap_device_attr.attr,
	&remap_device_attr.attr,
	&state_attr.attr,
	&reason_attr.attr,
	&error_code_attr.attr,
	&data_loss_attr.attr,
	&reservation_attr.attr,
	&session_attr.attr,
	&mapping_path_attr.attr,
	&access_mode_attr.attr,
	&host_disk_attr.attr,
	&no_path_timeout_attr.attr,
	&wwid_attr.attr,
	&max_iops_attr.attr,
	&max_bandwidth_attr.attr,
	&throttled_requests_attr.attr,
	&denied_paths_attr.attr,
	NULL
};
ATTRIBUTE_GROUPS(disk);

static const struct attribute_group *leg_groups[] = { &disk_group, &trs_mirror_group, NULL };

int trs_disk_sysfs_add(struct trs_disk *disk)
{
	struct trs_sysfs_node *node =
		trs_sysfs_node_add(&disk_to_dev(disk->gendisk)->kobj, "trs", disk,
				   disk->leg ? leg_groups : disk_groups);

	if (!IS_ERR(node))
		disk->sysfs_node = node;
	return PTR_ERR_OR_ZERO(node);
}

void trs_disk_sysfs_remove(struct trs_disk *disk)
{
	trs_sysfs_node_remove(disk->sysfs_node);
}
