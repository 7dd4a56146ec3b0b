/* SPDX-License-Identifier: GPL-2.0-or-later */
/* Whether an op may enter the device. Pure, and inline because every I/O runs it. */
#ifndef TRS_BLKDEV_SERVER_IO_POLICY_H
#define TRS_BLKDEV_SERVER_IO_POLICY_H

#include <linux/compiler.h>

#include "../../transport/command.h"

/* What the decisions depend on. The caller reads these under the lock of the op's queue. */
struct trs_io_conditions {
	u8 code;
	bool is_path_live;
	bool has_handle;		/* the op's handle exists, and belongs to this export */
	bool is_handle_writable;
	bool is_export_blocked;		/* by fenced writes or a barrier */
	bool is_server_flushing;
	u16 reservation_flags;		/* the handle's */
};

enum trs_io_action {
	TRS_IO_SUBMIT,
	TRS_IO_REJECT_FENCED_PATH,
	TRS_IO_REJECT_STALE_HANDLE,
	TRS_IO_REJECT_CONFLICT,
	TRS_IO_WAIT_UNTIL_UNBLOCKED,
	TRS_IO_WAIT_FOR_SERVER_FLUSH,
};

/* Checks the access mode again, since a faulty client could reuse the handle's ID. */
static inline bool trs_io_has_valid_handle(const struct trs_io_conditions *io)
{
	return io->has_handle && (io->is_handle_writable || !trs_changes_disk(io->code));
}

/* As in SCSI and NVMe, a flush counts as a write. */
static inline bool trs_io_has_conflict(const struct trs_io_conditions *io)
{
	return unlikely(io->reservation_flags & TRS_DISK_WRITE_CONFLICT) &&
	       (io->code != TRS_READ || (io->reservation_flags & TRS_DISK_READ_CONFLICT));
}

/* For an op that is ready to enter the device. */
static inline enum trs_io_action trs_decide_io_action(const struct trs_io_conditions *io)
{
	if (unlikely(!io->is_path_live))
		return TRS_IO_REJECT_FENCED_PATH;
	if (unlikely(!trs_io_has_valid_handle(io)))
		return TRS_IO_REJECT_STALE_HANDLE;
	if (trs_io_has_conflict(io))
		return TRS_IO_REJECT_CONFLICT;
	if (unlikely(io->is_export_blocked))
		return TRS_IO_WAIT_UNTIL_UNBLOCKED;
	/* The server's flush may consume an error that this one has to report. */
	if (unlikely(io->code == TRS_FLUSH && io->is_server_flushing))
		return TRS_IO_WAIT_FOR_SERVER_FLUSH;
	return TRS_IO_SUBMIT;
}

/* For an op that is in the device: whether all later I/O must wait for it. */
static inline bool trs_io_requires_fence(const struct trs_io_conditions *io)
{
	return trs_changes_disk(io->code) && !(io->is_path_live && trs_io_has_valid_handle(io));
}

#endif
