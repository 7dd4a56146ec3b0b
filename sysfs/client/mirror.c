// SPDX-License-Identifier: GPL-2.0-or-later
/* /sys/block/trsN/trs/mirror, for a disk that was mapped with mirror_leg=1. */
#include <linux/kernel.h>
#include <linux/module.h>

#include "../../blkdev/client/label.h"
#include "../../blkdev/client/mirror_control.h"
#include "../common.h"
#include "mirror.h"
#include "session.h"

static struct trs_mirror_leg *to_leg(struct kobject *kobj)
{
	struct trs_disk *disk = trs_sysfs_get_object(kobj);

	return disk->leg;
}

static struct trs_leg_status get_status(struct kobject *kobj)
{
	struct trs_leg_status status;

	trs_leg_get_status(to_leg(kobj), &status);
	return status;
}

static int run_command(void *leg, char *text, struct trs_error *error)
{
	return trs_leg_run_command(leg, text, error);
}

static ssize_t control_store(struct kobject *kobj, struct kobj_attribute *attr, const char *page,
			     size_t len)
{
	return trs_store(THIS_MODULE, &attr->attr, run_command, to_leg(kobj), page, len);
}
static TRS_ATTR_WO(control);

static ssize_t label_show(struct kobject *kobj, struct kobj_attribute *attr, char *page)
{
	struct trs_mirror_label label;
	int offset, err = trs_leg_read_label(to_leg(kobj), &label);

	for (offset = 0; !err && offset < sizeof(label); offset++)
		sysfs_emit_at(page, 2 * offset, "%02x\n", ((u8 *)&label)[offset]);
	return err ?: 2 * sizeof(label) + 1;
}

static int write_label(void *leg, char *text, struct trs_error *error)
{
	struct trs_mirror_label label;
	bool is_valid = strlen(text) == 2 * sizeof(label);
	unsigned int offset;

	for (offset = 0; is_valid && offset < sizeof(label); offset++) {
		char digits[] = { text[2 * offset], text[2 * offset + 1], '\0' };

		is_valid = !kstrtou8(digits, 16, (u8 *)&label + offset);
	}
	if (!is_valid)
		return trs_set_error(error, -EINVAL, "a label is %zu bytes in hexadecimal",
				     sizeof(label));
	return trs_leg_write_label(leg, &label, error);
}

static ssize_t label_store(struct kobject *kobj, struct kobj_attribute *attr, const char *page,
			   size_t len)
{
	return trs_store(THIS_MODULE, &attr->attr, write_label, to_leg(kobj), page, len);
}

static struct kobj_attribute label_attr = __ATTR(label, 0600, label_show, label_store);

static ssize_t name_show(struct kobject *kobj, struct kobj_attribute *attr, char *page)
{
	struct trs_leg_status status = get_status(kobj);

	return sysfs_emit(page, "%s\n", status.mirror_name);
}
static TRS_ATTR_RO(name);

static ssize_t state_show(struct kobject *kobj, struct kobj_attribute *attr, char *page)
{
	return sysfs_emit(page, "%s\n", get_status(kobj).mirror_state);
}
static TRS_ATTR_RO(state);

static ssize_t leg_state_show(struct kobject *kobj, struct kobj_attribute *attr, char *page)
{
	return sysfs_emit(page, "%s\n", get_status(kobj).leg_state);
}
static TRS_ATTR_RO(leg_state);

static ssize_t index_show(struct kobject *kobj, struct kobj_attribute *attr, char *page)
{
	return sysfs_emit(page, "%d\n", get_status(kobj).index);
}
static TRS_ATTR_RO(index);

static ssize_t io_error_show(struct kobject *kobj, struct kobj_attribute *attr, char *page)
{
	return sysfs_emit(page, "%d\n", get_status(kobj).has_io_error);
}
static TRS_ATTR_RO(io_error);

static ssize_t timeout_show(struct kobject *kobj, struct kobj_attribute *attr, char *page)
{
	return sysfs_emit(page, "%d\n", get_status(kobj).timeout);
}

static int set_timeout(void *leg, char *text, struct trs_error *error)
{
	int seconds, err = trs_parse_number(text, TRS_UNLIMITED, TRS_MAX_TIMEOUT, &seconds, error);

	return err ?: trs_leg_set_timeout(leg, seconds, error);
}

static ssize_t timeout_store(struct kobject *kobj, struct kobj_attribute *attr, const char *page,
			     size_t len)
{
	return trs_store(THIS_MODULE, &attr->attr, set_timeout, to_leg(kobj), page, len);
}
static TRS_ATTR_RW(timeout);

static struct attribute *mirror_attrs[] = {
	&control_attr.attr,
	&label_attr.attr,
	&name_attr.attr,
	&state_attr.attr,
	&leg_state_attr.attr,
	&index_attr.attr,
	&io_error_attr.attr,
	&timeout_attr.attr,
	NULL
};

const struct attribute_group trs_mirror_group = { .name = "mirror", .attrs = mirror_attrs };
