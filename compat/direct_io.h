/* SPDX-License-Identifier: GPL-2.0-or-later */
#ifndef TRS_COMPAT_DIRECT_IO_H
#define TRS_COMPAT_DIRECT_IO_H

#include <linux/fs.h>
#include <linux/stat.h>

#include "trs_features.h"

/*
 * With this flag, the file system may leave the end of a write to its submitter, instead of waking
 * a worker for it. Later kernels complete such a write at once.
 */
#ifdef TRS_HAVE_DIO_COMPLETE
#define TRS_IOCB_CALLER_COMPLETES	IOCB_DIO_CALLER_COMP

static inline bool trs_iocb_needs_completion(const struct kiocb *iocb)
{
	return iocb->dio_complete;
}

static inline long trs_iocb_complete(struct kiocb *iocb)
{
	return iocb->dio_complete(iocb->private);
}
#else
#define TRS_IOCB_CALLER_COMPLETES	0

static inline bool trs_iocb_needs_completion(const struct kiocb *iocb)
{
	return false;
}

static inline long trs_iocb_complete(struct kiocb *iocb)
{
	return -EOPNOTSUPP;
}
#endif

/*
 * Newer kernels report a larger alignment for writes to an XFS file that has been cloned. Smaller
 * writes still work, and a disk's sector size must not depend on a snapshot.
 */
#ifdef STATX_DIO_READ_ALIGN
#define TRS_STATX_DIO_ALIGN	(STATX_DIOALIGN | STATX_DIO_READ_ALIGN)

static inline u32 trs_get_dio_alignment(const struct kstat *stat)
{
	return stat->dio_read_offset_align ?: stat->dio_offset_align;
}
#else
#define TRS_STATX_DIO_ALIGN	STATX_DIOALIGN

static inline u32 trs_get_dio_alignment(const struct kstat *stat)
{
	return stat->dio_offset_align;
}
#endif

#endif
