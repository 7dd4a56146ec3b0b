// SPDX-License-Identifier: GPL-2.0-or-later
#include <linux/sysfs.h>

static inline ssize_t probe(const struct bin_attribute *attr)
{
	typedef ssize_t read_fn(struct file *file, struct kobject *kobj,
				const struct bin_attribute *attr, char *page, loff_t offset,
				size_t size);
	read_fn *read = attr->read;

	return read(NULL, NULL, attr, NULL, 0, 0);
}
