// SPDX-License-Identifier: GPL-2.0-or-later
#include <linux/blkdev.h>
#include <linux/pr.h>

static inline enum pr_status probe(void)
{
	return PR_STS_RESERVATION_CONFLICT;
}
