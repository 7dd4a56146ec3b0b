/* SPDX-License-Identifier: GPL-2.0-or-later */
#ifndef TRS_SYSFS_SERVER_LIMITS_H
#define TRS_SYSFS_SERVER_LIMITS_H

#include <linux/sysfs.h>

extern const struct attribute_group trs_export_limits_group;

#endif
