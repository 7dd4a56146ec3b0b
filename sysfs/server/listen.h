/* SPDX-License-Identifier: GPL-2.0-or-later */
#ifndef TRS_SYSFS_SERVER_LISTEN_H
#define TRS_SYSFS_SERVER_LISTEN_H

#include <linux/device.h>

extern struct device_attribute trs_listen_attr;

#endif
