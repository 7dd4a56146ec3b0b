/* SPDX-License-Identifier: GPL-2.0-or-later */
/*
 * The legs of an md RAID1 array. md mirrors the data, and drops any leg that returns an error. A
 * leg that is in sync therefore returns no error until the other legs' labels record its failure;
 * if they cannot, its I/O waits. Once it has returned one, all its I/O fails until trsctl
 * resynchronises it.
 *
 * trs_mirror_lock protects both structures. It is taken only on errors and state changes.
 */
#ifndef TRS_DISK_MIRROR_TYPES_H
#define TRS_DISK_MIRROR_TYPES_H

#include "quorum.h"
#include "types.h"

enum trs_leg_state {
	TRS_LEG_DETACHED,	/* I/O behaves as on any disk */
	TRS_LEG_FAILED,		/* all I/O fails */
	TRS_LEG_REBUILDING,	/* the first error fails the leg */
	TRS_LEG_IN_SYNC,
};

enum trs_mirror_state {
	TRS_MIRROR_STARTING,	/* a leg that is in sync is not attached yet */
	TRS_MIRROR_RUNNING,
	TRS_MIRROR_BLOCKED,	/* a leg is unavailable, and no quorum can record that */
	TRS_MIRROR_ABORTED,	/* final: all legs have failed */
};

struct trs_mirror {
	struct list_head node;
	struct trs_mirror_label label;	/* the members that @quorum does not supply */
	struct trs_quorum quorum;
	struct trs_mirror_leg *legs[TRS_MIRROR_MAX_LEGS];
	enum trs_mirror_state state;
	int timeout;			/* of TRS_MIRROR_BLOCKED in seconds, or TRS_UNLIMITED */
	unsigned long blocked_at;
	struct delayed_work retry_work;
};

struct trs_mirror_leg {
	blk_status_t queue_status;	/* imposed on each request; read locklessly */
	enum trs_leg_state state;
	struct trs_disk *disk;
	struct trs_mirror *mirror;	/* NULL in TRS_LEG_DETACHED */
	unsigned int index;
	bool is_down;			/* the disk has failed, or no_path_timeout has expired */
	bool has_recent_error;		/* cleared each second while the mirror is blocked */
	bool has_io_error;		/* from the server's device, since the last promotion */
	bool is_unmapping;
	/* One for each leg: a label write that waits must not delay those of other legs. */
	struct workqueue_struct *workqueue;
	struct work_struct label_work;
	u64 label_sequence;		/* under disk->handle_command.lock */
	struct mutex attach_lock;	/* orders the attach and label writes through sysfs */
};

#endif
