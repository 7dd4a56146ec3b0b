/* SPDX-License-Identifier: GPL-2.0-or-later */
/* The interface between an export and its storage: a block device or a regular file. */
#ifndef TRS_BLKDEV_SERVER_BACKEND_H
#define TRS_BLKDEV_SERVER_BACKEND_H

#include <linux/ioprio.h>

#include "types.h"

/**
 * struct trs_backend - the operations of one type of storage
 * @name: for sysfs
 * @open: opens export->device in the mode of export->read_only
 * @set_writable: changes that mode while reads may be in flight. A failure changes nothing
 * @close: reverts @open, also after its failure. No op is running
 * @read_info: returns false if the storage was removed. Runs under the config lock, so does no I/O
 * @submit: starts an op of queue->running, which must end in trs_complete_op() or trs_reject_op()
 * @flush: makes all completed writes durable
 *
 * Context: Process context. All may sleep.
 */
struct trs_backend {
	const char *name;
	int (*open)(struct trs_export *export, struct trs_error *error);
	int (*set_writable)(struct trs_export *export, bool is_writable, struct trs_error *error);
	void (*close)(struct trs_export *export);
	bool (*read_info)(struct trs_export *export, struct trs_disk_info *info);
	void (*submit)(struct trs_export *export, struct trs_op *op);
	int (*flush)(struct trs_export *export);
};

static inline bool trs_is_range_valid(const struct trs_cmd *cmd, u64 size, u32 block_size)
{
	return cmd->offset <= size && cmd->len <= size - cmd->offset &&
	       IS_ALIGNED(cmd->offset | cmd->len, block_size);
}

static inline u16 trs_get_io_priority(const struct trs_cmd *cmd)
{
	return IOPRIO_PRIO_CLASS(cmd->prio) <= IOPRIO_CLASS_IDLE ? cmd->prio : 0;
}

#endif
