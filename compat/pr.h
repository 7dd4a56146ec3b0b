/* SPDX-License-Identifier: GPL-2.0-or-later */
/* The block layer's persistent reservations, on every supported kernel. */
#ifndef TRS_COMPAT_PR_H
#define TRS_COMPAT_PR_H

#include <linux/blkdev.h>
#include <linux/pr.h>

#include "trs_features.h"

/* Older kernels have no names for these, but their sd driver returns the same numbers. */
#ifndef TRS_HAVE_PR_STATUS
#define PR_STS_IOERR			0x2
#define PR_STS_RESERVATION_CONFLICT	0x18
#define PR_STS_PATH_FAILED		0x10000
#endif

#endif
