// SPDX-License-Identifier: GPL-2.0-or-later
#include <linux/filelock.h>

static inline int probe(struct file_lock *lock)
{
	return lock->c.flc_type;
}
