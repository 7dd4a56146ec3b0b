/* SPDX-License-Identifier: GPL-2.0-or-later */
/*
 * A text file whose lines may exceed the one page of an ordinary attribute. Each read() generates
 * the whole text, and keeps the part that it asks for.
 */
#ifndef TRS_SYSFS_LISTING_H
#define TRS_SYSFS_LISTING_H

#include "../compat/sysfs.h"

struct trs_sysfs_listing {
	char *buffer;
	loff_t start;		/* of buffer, in the text */
	loff_t end;
	loff_t len;		/* of the text so far */
};

void __printf(2, 3) trs_listing_add_line(struct trs_sysfs_listing *listing, const char *format,
					 ...);

/* Defines _name##_attr from void _name##_list(struct kobject *, struct trs_sysfs_listing *). */
#define TRS_LISTING_ATTR(_name) \
	static ssize_t _name##_read(struct file *file, struct kobject *kobj, \
				    TRS_BIN_CONST struct bin_attribute *attr, char *buffer, \
				    loff_t offset, size_t size) \
	{ \
		struct trs_sysfs_listing listing = { buffer, offset, offset + size }; \
\
		_name##_list(kobj, &listing); \
		return clamp_t(loff_t, listing.len - offset, 0, size); \
	} \
	static struct bin_attribute _name##_attr = { \
		.attr = { .name = #_name, .mode = 0444 }, \
		.read = _name##_read, \
	}

#endif
