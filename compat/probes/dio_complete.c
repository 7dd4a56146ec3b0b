// SPDX-License-Identifier: GPL-2.0-or-later
#include <linux/fs.h>

static inline bool probe(struct kiocb *iocb)
{
	return (iocb->ki_flags & IOCB_DIO_CALLER_COMP) && iocb->dio_complete;
}
