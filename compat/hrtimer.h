/* SPDX-License-Identifier: GPL-2.0-or-later */
#ifndef TRS_COMPAT_HRTIMER_H
#define TRS_COMPAT_HRTIMER_H

#include <linux/hrtimer.h>

#include "trs_features.h"

#ifndef TRS_HAVE_HRTIMER_SETUP
static inline void hrtimer_setup(struct hrtimer *timer,
				 enum hrtimer_restart (*function)(struct hrtimer *timer),
				 clockid_t clock, enum hrtimer_mode mode)
{
	hrtimer_init(timer, clock, mode);
	timer->function = function;
}
#endif

#endif
