// SPDX-License-Identifier: GPL-2.0-or-later
/*
 * Exclusive use of a regular file, by an export of the file or of a loop device on it.
 *
 * A table of inodes and ranges excludes other exports. QEMU's image locks exclude QEMU: each user
 * of an image holds a shared lock on byte 100 + N for every permission N that it has, and on byte
 * 200 + N for every one that it denies to others. It takes its locks and then tests the others'.
 */
#include <linux/cred.h>
#include <linux/hashtable.h>
#include <linux/major.h>
#include <linux/namei.h>
#include <linux/slab.h>

#include "../../compat/file.h"
#include "../../compat/file_lock.h"
#include "claim.h"

enum qemu_lock_byte {
	QEMU_READS = 100,
	QEMU_WRITES = 101,
	QEMU_DENIES_READS = 200,
	QEMU_DENIES_WRITES = 201,
	QEMU_LAST_BYTE = 299,
};

struct trs_file_claim {
	struct hlist_node node;
	const struct trs_export *export;
	struct file *file;		/* owns the locks */
	u64 first_byte, last_byte;
};

static DEFINE_MUTEX(claims_lock);
static DEFINE_HASHTABLE(claims, 8);	/* by inode */

/* @command is F_SETLK or F_GETLK. Returns -EAGAIN if another owner's lock conflicts. */
static int request_lock(struct file *file, int command, int type, loff_t first_byte,
			loff_t last_byte)
{
	struct file_lock *lock = locks_alloc_lock();
	int err;

	if (!lock)
		return -ENOMEM;
	trs_lock_member(lock, type) = type;
	trs_lock_member(lock, flags) = FL_POSIX | FL_OFDLCK;
	trs_lock_member(lock, owner) = file;
	trs_lock_member(lock, file) = file;
	lock->fl_start = first_byte;
	lock->fl_end = last_byte;
	err = command == F_SETLK ? vfs_lock_file(file, command, lock, NULL) :
				   vfs_test_lock(file, lock);
	if (!err && command == F_GETLK && trs_lock_member(lock, type) != F_UNLCK)
		err = -EAGAIN;
	locks_free_lock(lock);
	return err;
}

static int set_lock(struct file *file, int type, enum qemu_lock_byte byte)
{
	return request_lock(file, F_SETLK, type, byte, byte);
}

static int test_locks(struct file *file, enum qemu_lock_byte first, enum qemu_lock_byte last)
{
	return request_lock(file, F_GETLK, F_WRLCK, first, last);
}

/* Returns another export's claim on the same inode, within @first_byte to @last_byte. */
static struct trs_file_claim *find_other_claim(const struct trs_file_claim *claim, u64 first_byte,
					       u64 last_byte)
{
	struct inode *inode = file_inode(claim->file);
	struct trs_file_claim *other;

	lockdep_assert_held(&claims_lock);
	hash_for_each_possible(claims, other, node, (unsigned long)inode) {
		if (other != claim && file_inode(other->file) == inode &&
		    other->first_byte <= last_byte && first_byte <= other->last_byte)
			return other;
	}
	return NULL;
}

static int test_qemu_locks(struct trs_file_claim *claim, bool is_writable)
{
	struct file *file = claim->file;
	bool is_shared;

	mutex_lock(&claims_lock);
	is_shared = find_other_claim(claim, 0, U64_MAX);
	mutex_unlock(&claims_lock);
	/* The export of another range already excludes QEMU, and its locks would conflict. */
	if (is_shared)
		return 0;
	if (is_writable)
		return test_locks(file, QEMU_READS, QEMU_LAST_BYTE);
	return test_locks(file, QEMU_WRITES, QEMU_WRITES) ?:
	       test_locks(file, QEMU_DENIES_READS, QEMU_DENIES_READS);
}

static int lock_image(struct trs_file_claim *claim, bool is_writable, struct trs_error *error)
{
	struct file *file = claim->file;
	int err = set_lock(file, F_RDLCK, QEMU_READS) ?:
		  set_lock(file, F_RDLCK, QEMU_DENIES_WRITES) ?:
		  (is_writable ? set_lock(file, F_RDLCK, QEMU_WRITES) : 0) ?:
		  test_qemu_locks(claim, is_writable);

	if (err == -EAGAIN)
		return trs_set_error(error, -EBUSY,
				     "%.128s is in use: QEMU or another program has locked the file",
				     claim->export->device);
	return err ? trs_set_error(error, err, "cannot lock the file of %.128s: %pe",
				   claim->export->device, ERR_PTR(err)) : 0;
}

/* After a failure, the caller must still call trs_claim_release(). */
static int claim_range(struct trs_export *export, const struct path *path, u64 first_byte,
		       u64 last_byte, struct trs_error *error)
{
	struct trs_file_claim *claim = kmalloc(sizeof(*claim), GFP_KERNEL), *other;
	int err = 0;

	if (!claim)
		return -ENOMEM;
	*claim = (struct trs_file_claim) {
		.export = export,
		.file = dentry_open(path, O_RDONLY | O_LARGEFILE, current_cred()),
		.first_byte = first_byte,
		.last_byte = last_byte,
	};
	export->claim = claim;
	if (IS_ERR(claim->file))
		return trs_set_error(error, PTR_ERR(claim->file),
				     "cannot open the file of %.128s: %pe", export->device,
				     claim->file);
	mutex_lock(&claims_lock);
	other = find_other_claim(claim, first_byte, last_byte);
	if (other)
		err = trs_set_error(error, -EBUSY,
				    "%.100s is in use: export %.100s has the same file",
				    export->device, other->export->name);
	else
		hash_add(claims, &claim->node, (unsigned long)file_inode(claim->file));
	mutex_unlock(&claims_lock);
	return err ?: lock_image(claim, !export->read_only, error);
}

int trs_claim_file(struct trs_export *export, const struct path *path, struct trs_error *error)
{
	return claim_range(export, path, 0, U64_MAX, error);
}

/* The loop driver offers its configuration only to user space. @text has PATH_MAX bytes. */
static int read_loop_attribute(struct gendisk *disk, const char *name, char *text)
{
	struct file *file;
	loff_t offset = 0;
	ssize_t len;

	snprintf(text, PATH_MAX, "/sys/block/%s/loop/%s", disk->disk_name, name);
	file = filp_open(text, O_RDONLY, 0);
	if (IS_ERR(file))
		return PTR_ERR(file);
	len = kernel_read(file, text, PATH_MAX, &offset);
	fput(file);
	if (len <= 0)
		return len ?: -ENOENT;
	text[len - 1] = '\0';
	return 0;
}

/* Does nothing unless export->backing is a loop device on a regular file, or a partition of one. */
int trs_claim_loop_file(struct trs_export *export, struct trs_error *error)
{
	struct block_device *bdev = export->backing.bdev;
	struct path path;
	u64 offset;
	char *text;
	int err;

	if (bdev->bd_disk->major != LOOP_MAJOR || !bdev_nr_bytes(bdev))
		return 0;
	text = kmalloc(PATH_MAX, GFP_KERNEL);
	if (!text)
		return -ENOMEM;
	err = read_loop_attribute(bdev->bd_disk, "offset", text) ?: kstrtou64(text, 10, &offset) ?:
	      read_loop_attribute(bdev->bd_disk, "backing_file", text) ?:
	      kern_path(text, 0, &path);
	kfree(text);
	/* The file is deleted, or in another mount namespace. */
	if (err == -ENOENT)
		return 0;
	if (err)
		return trs_set_error(error, err, "cannot find the file of %.128s: %pe",
				     export->device, ERR_PTR(err));
	offset += get_start_sect(bdev) << SECTOR_SHIFT;
	if (d_is_reg(path.dentry))
		err = claim_range(export, &path, offset, offset + bdev_nr_bytes(bdev) - 1, error);
	path_put(&path);
	return err;
}

/* After a failure, the caller must call trs_claim_end_writing(). */
int trs_claim_for_writing(struct trs_export *export, struct trs_error *error)
{
	return export->claim ? lock_image(export->claim, true, error) : 0;
}

/* If this fails, the remaining lock only excludes some of QEMU's readers. */
void trs_claim_end_writing(struct trs_export *export)
{
	if (export->claim)
		set_lock(export->claim->file, F_UNLCK, QEMU_WRITES);
}

void trs_claim_release(struct trs_export *export)
{
	struct trs_file_claim *claim = export->claim;

	if (!claim)
		return;
	mutex_lock(&claims_lock);
	hash_del(&claim->node);
	mutex_unlock(&claims_lock);
	if (!IS_ERR(claim->file))
		trs_close_file(claim->file);
	kfree(claim);
	export->claim = NULL;
}
