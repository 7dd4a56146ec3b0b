/* SPDX-License-Identifier: GPL-2.0-or-later */
/* Binary sysfs attributes, on every supported kernel. */
#ifndef TRS_COMPAT_SYSFS_H
#define TRS_COMPAT_SYSFS_H

#include <linux/sysfs.h>

#include "trs_features.h"

/* Qualifies struct bin_attribute in its read() and in a group's bin_attrs. */
#ifdef TRS_HAVE_CONST_BIN_ATTRIBUTE
#define TRS_BIN_CONST	const
#else
#define TRS_BIN_CONST
#endif

#endif
