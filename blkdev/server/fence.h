/* SPDX-License-Identifier: GPL-2.0-or-later */
#ifndef TRS_BLKDEV_SERVER_FENCE_H
#define TRS_BLKDEV_SERVER_FENCE_H

#include "../../multipath/server/state.h"
#include "io_policy.h"
#include "types.h"

void trs_fence_writes(struct trs_export *export);
void trs_end_fenced_write(struct trs_export *export, const struct trs_op *op);

/* The caller holds the lock of @op's queue. */
static __always_inline struct trs_io_conditions trs_read_io_conditions(struct trs_export *export,
								       struct trs_op *op)
{
	struct trs_io_conditions conditions = { .code = op->cmd.code };
	struct trs_server_path *path = trs_op_path(op);
	struct trs_handle *handle;

	rcu_read_lock();
	handle = trs_find_io_handle(path->session, op);
	conditions.has_handle = handle && handle->export == export;
	conditions.is_handle_writable = handle && handle->writable;
	conditions.reservation_flags = handle ? READ_ONCE(handle->reservation_flags) : 0;
	rcu_read_unlock();
	conditions.is_path_live = trs_server_path_is_live(path);
	conditions.is_export_blocked = trs_export_blocks_io(export);
	conditions.is_server_flushing = READ_ONCE(export->cache.is_flushing);
	return conditions;
}

#endif
