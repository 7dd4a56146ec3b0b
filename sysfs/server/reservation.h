/* SPDX-License-Identifier: GPL-2.0-or-later */
#ifndef TRS_SYSFS_SERVER_RESERVATION_H
#define TRS_SYSFS_SERVER_RESERVATION_H

#include <linux/sysfs.h>

extern const struct attribute_group trs_reservation_group;

#endif
