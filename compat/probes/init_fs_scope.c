// SPDX-License-Identifier: GPL-2.0-or-later
#include <linux/fs_struct.h>

static inline int probe(void)
{
	scoped_with_init_fs()
		return 1;
	return 0;
}
