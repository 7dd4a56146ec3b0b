/* SPDX-License-Identifier: GPL-2.0-or-later */
#ifndef TRS_SYSFS_CLIENT_MIRROR_H
#define TRS_SYSFS_CLIENT_MIRROR_H

#include <linux/sysfs.h>

extern const struct attribute_group trs_mirror_group;

#endif
