/* SPDX-License-Identifier: GPL-2.0-or-later */
/* Exclusive open of a block device, on every supported kernel. */
#ifndef TRS_COMPAT_BACKING_H
#define TRS_COMPAT_BACKING_H

#include <linux/blkdev.h>
#include <linux/file.h>

#include "trs_features.h"

#ifdef TRS_HAVE_BDEV_FILE
struct trs_backing {
	struct block_device *bdev;
	struct file *file;
};

static inline int trs_backing_open(struct trs_backing *backing, dev_t number, bool write,
				   void *holder)
{
	backing->file = bdev_file_open_by_dev(number, BLK_OPEN_READ | (write ? BLK_OPEN_WRITE : 0),
					      holder, NULL);
	if (IS_ERR(backing->file))
		return PTR_ERR(backing->file);
	backing->bdev = file_bdev(backing->file);
	return 0;
}

/* bdev_fput() would defer the close until after it returns. */
static inline void trs_backing_close(struct trs_backing *backing)
{
	__fput_sync(backing->file);
}
#else
struct trs_backing {
	struct block_device *bdev;
	fmode_t mode;
};

static inline int trs_backing_open(struct trs_backing *backing, dev_t number, bool write,
				   void *holder)
{
	struct block_device *bdev;

	backing->mode = FMODE_READ | FMODE_EXCL | (write ? FMODE_WRITE : 0);
	bdev = blkdev_get_by_dev(number, backing->mode, holder);
	if (IS_ERR(bdev))
		return PTR_ERR(bdev);
	backing->bdev = bdev;
	return 0;
}

static inline void trs_backing_close(struct trs_backing *backing)
{
	blkdev_put(backing->bdev, backing->mode);
}
#endif

static inline struct address_space *trs_bdev_mapping(struct block_device *bdev)
{
#ifdef TRS_HAVE_BDEV_MAPPING
	return bdev->bd_mapping;
#else
	return bdev->bd_inode->i_mapping;
#endif
}

static inline bool trs_bdev_rotates(struct block_device *bdev)
{
#ifdef TRS_HAVE_BDEV_ROT
	return bdev_rot(bdev);
#else
	return !bdev_nonrot(bdev);
#endif
}

#endif
