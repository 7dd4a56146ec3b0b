// SPDX-License-Identifier: GPL-2.0-or-later
/* sysfs directories. They are allocated separately, so the lower layers contain no kobjects. */
#include <linux/slab.h>

#include "objects.h"

static void release_node(struct kobject *kobj)
{
	kfree(container_of(kobj, struct trs_sysfs_node, kobj));
}

static const struct kobj_type node_type = {
	.release = release_node,
	.sysfs_ops = &kobj_sysfs_ops,
};

/**
 * trs_sysfs_node_add() - create the directory of an object
 * @parent: the parent directory
 * @name: the name of the directory
 * @object: what trs_sysfs_get_object() returns for it
 * @groups: its files
 *
 * Context: Process context.
 * Return: The node or an ERR_PTR().
 */
struct trs_sysfs_node *trs_sysfs_node_add(struct kobject *parent, const char *name, void *object,
					  const struct attribute_group **groups)
{
	struct trs_sysfs_node *node = kzalloc(sizeof(*node), GFP_KERNEL);
	int err;

	if (!node)
		return ERR_PTR(-ENOMEM);
	node->object = object;
	err = kobject_init_and_add(&node->kobj, &node_type, parent, "%s", name) ?:
	      sysfs_create_groups(&node->kobj, groups);
	if (!err)
		return node;
	trs_sysfs_node_remove(node);
	return ERR_PTR(err);
}
EXPORT_SYMBOL_GPL(trs_sysfs_node_add);

/**
 * trs_sysfs_node_remove() - remove a directory and free its node
 * @node: the node, or NULL
 *
 * Context: Process context. Waits for reads and writes in progress.
 */
void trs_sysfs_node_remove(struct trs_sysfs_node *node)
{
	if (!node)
		return;
	kobject_del(&node->kobj);
	kobject_put(&node->kobj);
}
EXPORT_SYMBOL_GPL(trs_sysfs_node_remove);

static void release_device(struct device *dev)
{
	kfree(container_of(dev, struct trs_sysfs_device, dev));
}

/**
 * trs_sysfs_device_add() - create the class device of an object
 * @class: its class
 * @name: the name of the device
 * @object: what trs_sysfs_device_get_object() returns for it
 * @groups: its files
 * @children: the name of a subdirectory to create, or NULL
 *
 * Context: Process context.
 * Return: The node or an ERR_PTR().
 */
struct trs_sysfs_device *trs_sysfs_device_add(struct class *class, const char *name, void *object,
					      const struct attribute_group **groups,
					      const char *children)
{
	struct trs_sysfs_device *node = kzalloc(sizeof(*node), GFP_KERNEL);
	int err;

	if (!node)
		return ERR_PTR(-ENOMEM);
	node->object = object;
	device_initialize(&node->dev);
	device_set_pm_not_required(&node->dev);
	node->dev.class = class;
	node->dev.groups = groups;
	node->dev.release = release_device;
	err = dev_set_name(&node->dev, "%s", name) ?: device_add(&node->dev);
	if (err) {
		put_device(&node->dev);
		return ERR_PTR(err);
	}
	node->children = children ? kobject_create_and_add(children, &node->dev.kobj) : NULL;
	if (node->children || !children)
		return node;
	trs_sysfs_device_remove(node);
	return ERR_PTR(-ENOMEM);
}
EXPORT_SYMBOL_GPL(trs_sysfs_device_add);

/**
 * trs_sysfs_device_remove() - remove a class device and free its node
 * @node: the node
 *
 * Context: Process context. Waits for reads and writes in progress.
 */
void trs_sysfs_device_remove(struct trs_sysfs_device *node)
{
	kobject_del(node->children);
	kobject_put(node->children);
	device_unregister(&node->dev);
}
EXPORT_SYMBOL_GPL(trs_sysfs_device_remove);
