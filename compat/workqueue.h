/* SPDX-License-Identifier: GPL-2.0-or-later */
#ifndef TRS_COMPAT_WORKQUEUE_H
#define TRS_COMPAT_WORKQUEUE_H

#include <linux/workqueue.h>

#include "trs_features.h"

#ifdef TRS_HAVE_WQ_PERCPU
#define TRS_WQ_PERCPU	WQ_PERCPU
#else
#define TRS_WQ_PERCPU	0
#endif

#endif
