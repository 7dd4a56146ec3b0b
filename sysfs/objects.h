/* SPDX-License-Identifier: GPL-2.0-or-later */
#ifndef TRS_SYSFS_OBJECTS_H
#define TRS_SYSFS_OBJECTS_H

#include <linux/device.h>

/* The sysfs directory of one object. It outlives the object, but none of its files is open then. */
struct trs_sysfs_node {
	struct kobject kobj;
	void *object;
};

struct trs_sysfs_device {
	struct device dev;
	struct kobject *children;
	void *object;
};

struct trs_sysfs_node *trs_sysfs_node_add(struct kobject *parent, const char *name, void *object,
					  const struct attribute_group **groups);
void trs_sysfs_node_remove(struct trs_sysfs_node *node);
struct trs_sysfs_device *trs_sysfs_device_add(struct class *class, const char *name, void *object,
					      const struct attribute_group **groups,
					      const char *children);
void trs_sysfs_device_remove(struct trs_sysfs_device *node);

static inline void *trs_sysfs_get_object(struct kobject *kobj)
{
	return container_of(kobj, struct trs_sysfs_node, kobj)->object;
}

static inline void *trs_sysfs_device_get_object(struct device *dev)
{
	return container_of(dev, struct trs_sysfs_device, dev)->object;
}

#endif
