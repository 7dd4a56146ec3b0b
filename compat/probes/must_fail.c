// SPDX-License-Identifier: GPL-2.0-or-later
/* If this passes, so would every other probe. */
#include <linux/types.h>

static inline void probe(void)
{
	no_kernel_has_this();
}
