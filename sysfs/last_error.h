/* SPDX-License-Identifier: GPL-2.0-or-later */
#ifndef TRS_SYSFS_LAST_ERROR_H
#define TRS_SYSFS_LAST_ERROR_H

#include <linux/device.h>

#include "../transport/error.h"

ssize_t trs_store(struct module *owner, const struct attribute *attr,
		  int (*store)(void *object, char *text, struct trs_error *error), void *object,
		  const char *page, size_t len);
ssize_t trs_last_error_show(struct device *dev, struct device_attribute *attr, char *page);
int trs_expect_one(const char *text, struct trs_error *error);

#endif
