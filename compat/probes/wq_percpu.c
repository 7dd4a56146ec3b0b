// SPDX-License-Identifier: GPL-2.0-or-later
#include <linux/workqueue.h>

static inline int probe(void)
{
	return WQ_PERCPU;
}
