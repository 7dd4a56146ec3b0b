// SPDX-License-Identifier: GPL-2.0-or-later
#include <linux/hrtimer.h>

static inline void probe(struct hrtimer *timer)
{
	hrtimer_setup(timer, NULL, CLOCK_MONOTONIC, HRTIMER_MODE_ABS);
}
