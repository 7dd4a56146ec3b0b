/* SPDX-License-Identifier: GPL-2.0-or-later */
#ifndef TRS_SYSFS_CLIENT_STATS_H
#define TRS_SYSFS_CLIENT_STATS_H

#include <linux/sysfs.h>

extern const struct attribute_group trs_stats_group;

#endif
