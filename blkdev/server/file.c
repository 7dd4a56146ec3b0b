// SPDX-License-Identifier: GPL-2.0-or-later
/* The file backend: opening and describing a raw image file. file_io.c does its I/O. */
#include <linux/cred.h>
#include <linux/namei.h>
#include <linux/slab.h>

#include "../../compat/direct_io.h"
#include "../../compat/file.h"
#include "claim.h"
#include "file.h"
#include "file_io.h"

#define OPEN_FLAGS	(O_DIRECT | O_LARGEFILE | O_NOATIME)

/* Others differ in alignment, locking or what an fsync guarantees. */
static const char *const supported_file_systems[] = { "ext4", "xfs", "btrfs", "tmpfs" };

static bool is_read_only(const struct inode *inode)
{
	return IS_RDONLY(inode) || IS_IMMUTABLE(inode) || IS_APPEND(inode);
}

static bool read_file_info(struct trs_export *export, struct trs_disk_info *info)
{
	struct trs_file *file = export->file;
	struct inode *inode = file_inode(file->read_file);
	struct block_device *bdev = inode->i_sb->s_bdev;
	__le32 physical_block = cpu_to_le32(max_t(u32, i_blocksize(inode), file->block_size));

	/* Even on a device with no cache, a new extent is durable only after an fsync. */
	*info = (struct trs_disk_info) {
		.size = cpu_to_le64(trs_file_get_size(file)),
		.logical_block = cpu_to_le32(file->block_size),
		.physical_block = physical_block,
		.io_min = physical_block,
		.max_discard = cpu_to_le32(TRS_MAX_RANGE),
		.discard_granularity = physical_block,
		.max_write_zeroes = cpu_to_le32(TRS_MAX_RANGE),
		.flags = cpu_to_le32(TRS_DISK_WRITE_CACHE | TRS_DISK_FUA |
				     (bdev && trs_bdev_rotates(bdev) ? TRS_DISK_ROTATIONAL : 0) |
				     (is_read_only(inode) ? TRS_DISK_READ_ONLY : 0)),
	};
	return !trs_file_is_deleted(file) && (!bdev || disk_live(bdev->bd_disk));
}

static int report_open_error(struct trs_export *export, int err, struct trs_error *error)
{
	if (err == -EROFS)
		return trs_set_error(error, err,
				     "file %.128s is read-only and requires access_mode=ro",
				     export->device);
	return trs_set_error(error, err, "cannot open the file %.128s: %pe", export->device,
			     ERR_PTR(err));
}

static int open_for_reading(struct trs_export *export, const struct path *path,
			    struct trs_error *error)
{
	const char *file_system = path->dentry->d_sb->s_type->name;
	struct file *read_file;
	struct kstat stat;
	int err;

	if (match_string(supported_file_systems, ARRAY_SIZE(supported_file_systems),
			 file_system) < 0)
		return trs_set_error(error, -EOPNOTSUPP,
				     "file %.128s is on %.16s; expected ext4, xfs, btrfs or tmpfs, or export a loop device",
				     export->device, file_system);
	err = d_is_reg(path->dentry) ?
	      vfs_getattr(path, &stat, TRS_STATX_DIO_ALIGN, AT_STATX_SYNC_AS_STAT) : -ENOTBLK;
	if (err)
		return report_open_error(export, err, error);
	read_file = dentry_open(path, O_RDONLY | OPEN_FLAGS, current_cred());
	if (read_file == ERR_PTR(-EINVAL))
		return trs_set_error(error, -EOPNOTSUPP,
				     "file %.128s is on %s, which has no direct I/O in this kernel",
				     export->device, file_system);
	if (IS_ERR(read_file))
		return report_open_error(export, PTR_ERR(read_file), error);
	export->file->read_file = read_file;
	/* A file that reports no alignment accepts any, through the page cache if necessary. */
	export->file->block_size = max_t(u32, trs_get_dio_alignment(&stat), SECTOR_SIZE);
	if (trs_file_get_size(export->file))
		return 0;
	return trs_set_error(error, -EINVAL, "file %.128s has %lld bytes; the minimum is %u",
			     export->device, stat.size, export->file->block_size);
}

/* A loop device, a swap area or a program that takes no lock. */
static int check_no_other_writer(struct trs_export *export, struct trs_error *error)
{
	if (!inode_is_open_for_write(file_inode(export->file->read_file)))
		return 0;
	return trs_set_error(error, -EBUSY,
			     "file %.128s is in use: a program or a loop device has it open for writing",
			     export->device);
}

static int open_for_writing(struct trs_export *export, struct trs_error *error)
{
	struct file *read_file = export->file->read_file, *write_file;

	if (is_read_only(file_inode(read_file)))
		return report_open_error(export, -EROFS, error);
	write_file = dentry_open(&read_file->f_path, O_WRONLY | OPEN_FLAGS, current_cred());
	if (IS_ERR(write_file))
		return report_open_error(export, PTR_ERR(write_file), error);
	export->file->write_file = write_file;
	return 0;
}

/* The file's size and contents must be as durable as the first write that a client flushes. */
static int sync_file(struct trs_export *export, struct trs_error *error)
{
	int err = vfs_fsync(export->file->read_file, false);

	return err ? trs_set_error(error, err, "cannot write back the page cache of %.128s: %pe",
				   export->device, ERR_PTR(err)) : 0;
}

static int open_file(struct trs_export *export, struct trs_error *error)
{
	struct path path;
	int err;

	export->file = kzalloc(sizeof(*export->file), GFP_KERNEL);
	if (!export->file)
		return -ENOMEM;
	err = kern_path(export->device, LOOKUP_FOLLOW, &path);
	if (err)
		return report_open_error(export, err, error);
	err = open_for_reading(export, &path, error) ?: trs_claim_file(export, &path, error);
	path_put(&path);
	return err ?: check_no_other_writer(export, error) ?:
	       (export->read_only ? 0 : open_for_writing(export, error)) ?:
	       sync_file(export, error) ?: trs_file_io_init(export);
}

static int set_file_writable(struct trs_export *export, bool is_writable, struct trs_error *error)
{
	struct trs_file *file = export->file;

	if (is_writable == !!file->write_file)
		return 0;
	if (is_writable)
		return check_no_other_writer(export, error) ?: open_for_writing(export, error);
	trs_close_file(file->write_file);
	file->write_file = NULL;
	return 0;
}

static void close_file(struct trs_export *export)
{
	struct trs_file *file = export->file;

	if (!file)
		return;
	trs_file_io_exit(export);
	if (file->write_file)
		trs_close_file(file->write_file);
	if (file->read_file)
		trs_close_file(file->read_file);
	kfree(file);
	export->file = NULL;
}

const struct trs_backend trs_file_backend = {
	.name = "file",
	.open = open_file,
	.set_writable = set_file_writable,
	.close = close_file,
	.read_info = read_file_info,
	.submit = trs_file_submit,
	.flush = trs_file_flush,
};
