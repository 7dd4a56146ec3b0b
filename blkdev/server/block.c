// SPDX-License-Identifier: GPL-2.0-or-later
/* The block device backend: opening, describing and flushing the device. bio.c does its I/O. */
#include "bio.h"
#include "block.h"
#include "claim.h"

static __le32 get_range_bytes(unsigned int sectors)
{
	return cpu_to_le32(min(sectors, TRS_MAX_RANGE >> SECTOR_SHIFT) << SECTOR_SHIFT);
}

static bool read_device_info(struct trs_export *export, struct trs_disk_info *info)
{
	struct block_device *bdev = export->backing.bdev;

	*info = (struct trs_disk_info) {
		.size = cpu_to_le64(bdev_nr_bytes(bdev)),
		.logical_block = cpu_to_le32(bdev_logical_block_size(bdev)),
		.physical_block = cpu_to_le32(bdev_physical_block_size(bdev)),
		.alignment = cpu_to_le32(max(bdev_alignment_offset(bdev), 0)),
		.io_min = cpu_to_le32(bdev_io_min(bdev)),
		.io_opt = cpu_to_le32(bdev_io_opt(bdev)),
		.max_discard = get_range_bytes(bdev_max_discard_sectors(bdev)),
		.discard_granularity = cpu_to_le32(bdev_discard_granularity(bdev)),
		.discard_alignment = cpu_to_le32(bdev_discard_alignment(bdev)),
		.max_secure_erase = get_range_bytes(bdev_max_secure_erase_sectors(bdev)),
		.max_write_zeroes = get_range_bytes(bdev_write_zeroes_sectors(bdev)),
		.flags = cpu_to_le32((bdev_write_cache(bdev) ? TRS_DISK_WRITE_CACHE : 0) |
				     (bdev_fua(bdev) ? TRS_DISK_FUA : 0) |
				     (trs_bdev_rotates(bdev) ? TRS_DISK_ROTATIONAL : 0) |
				     (bdev_read_only(bdev) ? TRS_DISK_READ_ONLY : 0)),
	};
	return disk_live(bdev->bd_disk);
}

/* @err is the result of opening export->backing.bdev, or of reopening it. */
static int check_open_result(struct trs_export *export, bool is_writable, int err,
			     struct trs_error *error)
{
	if (err == -EBUSY)
		return trs_set_error(error, err,
				     "device %.128s is in use: mounted, exported or opened exclusively",
				     export->device);
	if (err == -EACCES || err == -EROFS ||
	    (!err && is_writable && bdev_read_only(export->backing.bdev)))
		return trs_set_error(error, -EROFS,
				     "device %.128s is read-only and requires access_mode=ro",
				     export->device);
	return err ? trs_set_error(error, err, "cannot open the block device or file %.128s: %pe",
				   export->device, ERR_PTR(err)) : 0;
}

static int open_device(struct trs_export *export, struct trs_error *error)
{
	struct block_device *bdev;
	dev_t number;
	int err;

	export->io_wq = trs_io_wq;
	err = lookup_bdev(export->device, &number) ?:
	      trs_backing_open(&export->backing, number, !export->read_only, export);
	err = check_open_result(export, !export->read_only, err, error) ?:
	      trs_claim_loop_file(export, error);
	if (err)
		return err;
	bdev = export->backing.bdev;
	if (bdev_is_zoned(bdev))
		return trs_set_error(error, -EOPNOTSUPP,
				     "device %.128s is zoned, which is unsupported",
				     export->device);
	/* Bios bypass the page cache, so write back its dirty pages first. */
	err = sync_blockdev(bdev);
	invalidate_bdev(bdev);
	return err ? trs_set_error(error, err, "cannot write back the page cache of %.128s: %pe",
				   export->device, ERR_PTR(err)) : 0;
}

static int set_device_writable(struct trs_export *export, bool is_writable,
			       struct trs_error *error)
{
	struct trs_backing reopened = {};
	int err = trs_backing_open(&reopened, export->backing.bdev->bd_dev, is_writable, export);

	/* After a removal, the device number may belong to another device. */
	if (!err && reopened.bdev != export->backing.bdev)
		err = -ENODEV;
	err = check_open_result(export, is_writable, err, error);
	if (!err)
		swap(reopened, export->backing);
	if (reopened.bdev)
		trs_backing_close(&reopened);
	return err;
}

static void close_device(struct trs_export *export)
{
	if (export->backing.bdev)
		trs_backing_close(&export->backing);
}

static int flush_device(struct trs_export *export)
{
	return blkdev_issue_flush(export->backing.bdev);
}

const struct trs_backend trs_block_backend = {
	.name = "block",
	.open = open_device,
	.set_writable = set_device_writable,
	.close = close_device,
	.read_info = read_device_info,
	.submit = trs_submit_bio,
	.flush = flush_device,
};
