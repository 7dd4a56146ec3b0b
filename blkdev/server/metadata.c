// SPDX-License-Identifier: GPL-2.0-or-later
/*
 * An export's metadata on stable storage.
 *
 * No file stays open, so state_dir can be unmounted. Each store therefore checks that state_dir is
 * still the directory that the metadata was loaded from.
 */
#include <linux/fs.h>
#include <linux/slab.h>

#include "compat/file.h"
#include "events.h"
#include "loss.h"
#include "metadata.h"
#include "registry.h"

struct slot_image {
	void *bytes;
	size_t size;
};

static struct file *open_state_directory(void)
{
	return trs_open_file(trs_server->state_dir, O_RDONLY | O_DIRECTORY, 0);
}

static struct file *open_metadata(const struct trs_export *export, struct file *directory,
				  int flags)
{
	char name[UUID_STRING_LEN + 1];

	snprintf(name, sizeof(name), "%pUb", &export->uuid);
	return file_open_root(&directory->f_path, name, flags | O_NOFOLLOW,
			      flags & O_CREAT ? 0600 : 0);
}

/*
 * Returns the writers and the reservation state of @metadata in one allocation, so that an export
 * keeps memory only for what it has.
 */
static struct trs_writer *duplicate_tables(const struct trs_export_metadata *metadata)
{
	size_t writers_size = metadata->nr_writers * sizeof(struct trs_writer);
	size_t reservation_size = le16_to_cpu(metadata->reservation_size);
	void *tables = kmalloc(writers_size + reservation_size, GFP_KERNEL);

	if (tables) {
		memcpy(tables, metadata->writers, writers_size);
		memcpy(tables + writers_size, metadata->reservation, reservation_size);
	}
	return tables;
}

/* Takes over @tables, which are those of @metadata. */
static void publish_metadata(struct trs_export *export, const struct trs_export_metadata *metadata,
			     struct trs_writer *tables)
{
	static struct trs_reservation_state no_reservation;
	struct trs_writer *previous_tables = export->metadata.writers;

	trs_export_publish_metadata(export, metadata, tables, metadata->reservation_size ?
				    (void *)&tables[metadata->nr_writers] : &no_reservation);
	kfree(previous_tables);
}

/* Returns the file's length, which is 0 if it does not exist, or a negative errno. */
static ssize_t read_file(struct trs_export *export, struct file *directory, void *data)
{
	struct file *file = open_metadata(export, directory, O_RDONLY);
	loff_t offset = 0;
	ssize_t len;

	if (IS_ERR(file))
		return file == ERR_PTR(-ENOENT) ? 0 : PTR_ERR(file);
	len = kernel_read(file, data, TRS_METADATA_MAX_FILE_SIZE, &offset);
	filp_close(file, NULL);
	return len;
}

static int read_metadata(struct trs_export *export, struct file *directory,
			 struct trs_export_metadata *metadata, struct trs_error *error)
{
	void *data = kvmalloc(TRS_METADATA_MAX_FILE_SIZE, GFP_KERNEL);
	const char *error_message = "cannot be read";
	ssize_t len;

	if (!data)
		return -ENOMEM;
	len = read_file(export, directory, data);
	if (len >= 0)
		error_message = trs_decode_metadata(data, len, &export->uuid, metadata,
						    &export->stale_slot);
	kvfree(data);
	if (!error_message)
		return 0;
	return trs_set_error(error, len < 0 ? len : -EUCLEAN, "metadata file %.128s/%pUb %s",
			     trs_server->state_dir, &export->uuid, error_message);
}

static int start_from_metadata(struct trs_export *export, struct trs_export_metadata *metadata)
{
	struct trs_writer *tables = duplicate_tables(metadata);

	if (!tables)
		return -ENOMEM;
	if (trs_metadata_is_dirty(metadata)) {
		pr_warn("export %s: stopped with unflushed writes, which may be lost\n",
			export->name);
		trs_export_emit_failure(export, "cache_lost", "it stopped with unflushed writes");
	}
	trs_count_previous_stop(metadata);
	export->cache_losses = metadata->cache_losses;
	trs_export_lock_writers(export);
	publish_metadata(export, metadata, tables);
	trs_metadata_repair(export);
	trs_export_unlock_writers(export);
	return 0;
}

int trs_metadata_load(struct trs_export *export, struct trs_error *error)
{
	struct file *directory = open_state_directory();
	struct trs_export_metadata *metadata;
	int err;

	if (directory == ERR_PTR(-ENOENT))
		return trs_set_error(error, -ENOENT,
				     "state_dir does not exist; create it with: mkdir -p %.200s",
				     trs_server->state_dir);
	if (IS_ERR(directory))
		return trs_set_error(error, PTR_ERR(directory), "cannot open state_dir %.200s: %pe",
				     trs_server->state_dir, directory);
	export->state_device = file_inode(directory)->i_sb->s_dev;
	export->state_inode = file_inode(directory)->i_ino;
	metadata = kvmalloc(trs_get_metadata_buffer_size(TRS_MAX_WRITERS), GFP_KERNEL);
	err = metadata ? read_metadata(export, directory, metadata, error) : -ENOMEM;
	filp_close(directory, NULL);
	err = err ?: start_from_metadata(export, metadata);
	kvfree(metadata);
	return err;
}

static int write_range(struct file *file, unsigned int slot, const struct slot_image *image,
		       size_t start, size_t end)
{
	loff_t offset = trs_get_slot_offset(slot, start);
	ssize_t len;

	if (start == end)
		return 0;
	len = kernel_write(file, image->bytes + start, end - start, &offset);
	if (len != end - start)
		return len < 0 ? len : -ENOSPC;
	return 0;
}

static int write_slot(struct trs_export *export, struct file *file, unsigned int slot,
		      const struct slot_image *image)
{
	size_t head_size = min_t(size_t, image->size, TRS_METADATA_HEAD_SIZE);

	export->stale_slot = slot;
	return write_range(file, slot, image, 0, head_size) ?:
	       write_range(file, slot, image, head_size, image->size) ?: vfs_fsync(file, 1);
}

/* Only a slot that grows can need free space, so a revoke succeeds on a full file system. */
static int write_metadata(struct trs_export *export, struct file *directory,
			  const struct slot_image *image)
{
	struct file *file = open_metadata(export, directory, O_WRONLY | O_CREAT);
	unsigned int first_slot = max(export->stale_slot, 0);
	bool needs_directory_sync;
	int err;

	if (IS_ERR(file))
		return PTR_ERR(file);
	needs_directory_sync = export->stale_slot >= 0 || !i_size_read(file_inode(file));
	err = write_slot(export, file, first_slot, image) ?:
	      write_slot(export, file, !first_slot, image);
	filp_close(file, NULL);
	if (!err && needs_directory_sync)
		err = vfs_fsync(directory, 0);
	if (!err)
		export->stale_slot = -1;
	return err;
}

static int store_metadata(struct trs_export *export, const struct slot_image *image,
			  struct trs_error *error)
{
	struct file *directory = open_state_directory();
	int err = PTR_ERR_OR_ZERO(directory);
	bool is_replaced = false;

	if (!err) {
		is_replaced = file_inode(directory)->i_sb->s_dev != export->state_device ||
			      file_inode(directory)->i_ino != export->state_inode;
		err = is_replaced ? -ESTALE : write_metadata(export, directory, image);
		filp_close(directory, NULL);
	}
	if (is_replaced)
		return trs_set_error(error, -EIO,
				     "the server cannot write the metadata file: state_dir %.128s was unmounted or replaced",
				     trs_server->state_dir);
	if (err)
		return trs_set_error(error, err == -ENOMEM ? err : -EIO,
				     "the server cannot write the metadata file %.128s/%pUb: %pe",
				     trs_server->state_dir, &export->uuid, ERR_PTR(err));
	return 0;
}

/*
 * Returns a copy, with space for one more writer, for the caller to modify, pass to
 * trs_metadata_store() and free. Returns NULL if out of memory.
 */
struct trs_export_metadata *trs_metadata_copy(struct trs_export *export)
{
	unsigned int capacity = min_t(unsigned int, export->metadata.nr_writers + 1,
				      TRS_MAX_WRITERS);
	struct trs_export_metadata *copy = kmalloc(trs_get_metadata_buffer_size(capacity),
						   GFP_KERNEL);

	lockdep_assert_held(&export->writers_lock);
	if (copy) {
		trs_init_metadata_buffer(copy, &export->metadata);
		copy->cache_losses = READ_ONCE(export->cache_losses);
	}
	return copy;
}

/* Writes @next to stable storage, and then copies it to export->metadata. */
int trs_metadata_store(struct trs_export *export, struct trs_export_metadata *next,
		       struct trs_error *error)
{
	struct trs_writer *tables;
	struct slot_image image;
	int err;

	lockdep_assert_held(&export->writers_lock);
	next->cache_losses = READ_ONCE(export->cache_losses);
	trs_update_unflushed_epoch(&export->metadata, next);
	image.size = trs_finalize_metadata(next);
	image.bytes = kmalloc(image.size, GFP_KERNEL);
	tables = duplicate_tables(next);
	if (image.bytes && tables) {
		trs_encode_metadata(next, image.bytes);
		err = store_metadata(export, &image, error);
	} else {
		err = trs_set_error(error, -ENOMEM, "cannot allocate a metadata slot of %zu bytes",
				    image.size);
	}
	kfree(image.bytes);
	if (err)
		kfree(tables);
	else
		publish_metadata(export, next, tables);
	return err;
}

int trs_metadata_store_dirty_flag(struct trs_export *export, bool is_dirty,
				  struct trs_error *error)
{
	struct trs_export_metadata *next = trs_metadata_copy(export);
	int err;

	if (!next)
		return trs_set_error(error, -ENOMEM, "cannot allocate a copy of the metadata");
	next->flags &= ~cpu_to_le32(TRS_METADATA_DIRTY);
	next->flags |= cpu_to_le32(is_dirty ? TRS_METADATA_DIRTY : 0);
	err = trs_metadata_store(export, next, error);
	kfree(next);
	return err;
}

/* Rewrites a file whose slots differ or have an older version. It stays valid if that fails. */
void trs_metadata_repair(struct trs_export *export)
{
	struct trs_error error;

	if (export->stale_slot >= 0 &&
	    trs_metadata_store_dirty_flag(export, trs_metadata_is_dirty(&export->metadata), &error))
		pr_warn("export %s: %s\n", export->name, error.text);
}
