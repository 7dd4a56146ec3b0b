/* SPDX-License-Identifier: GPL-2.0-or-later */
#ifndef TRS_BLKDEV_SERVER_FILE_TYPES_H
#define TRS_BLKDEV_SERVER_FILE_TYPES_H

#include <linux/fs.h>
#include <linux/llist.h>
#include <linux/workqueue.h>

/* Requests that wait for a work item. */
struct trs_file_worker {
	struct llist_head requests;
	struct work_struct work;
};

/* The last step of the writes that complete on one CPU. */
struct trs_file_completions {
	struct trs_file_worker completion_worker;
	struct trs_file_worker reply_worker;
};

/* An exported file. It has two descriptions, so that its mode can change during reads. */
struct trs_file {
	struct file *read_file;
	struct file *write_file;	/* NULL while the export is read-only */
	u32 block_size;
	struct trs_file_worker flush_worker;
	struct trs_file_worker range_worker;
	struct trs_file_completions __percpu *completions;
};

/* Writes to a deleted file would be lost when it is closed. */
static inline bool trs_file_is_deleted(const struct trs_file *file)
{
	return !READ_ONCE(file_inode(file->read_file)->i_nlink);
}

static inline u64 trs_file_get_size(const struct trs_file *file)
{
	return round_down(i_size_read(file_inode(file->read_file)), file->block_size);
}

#endif
