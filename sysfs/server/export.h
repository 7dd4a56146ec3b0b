/* SPDX-License-Identifier: GPL-2.0-or-later */
#ifndef TRS_SYSFS_SERVER_EXPORT_H
#define TRS_SYSFS_SERVER_EXPORT_H

#include <linux/sysfs.h>

extern const struct attribute_group *trs_export_groups[];

const char *trs_parse_export_access(const char *value, void *field);

#endif
