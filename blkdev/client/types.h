/* SPDX-License-Identifier: GPL-2.0-or-later */
/*
 * A mapped disk.
 *
 * Each request carries a handle, which identifies one open of the export. When the server reports
 * the handle as unknown, the disk reopens the export with a new handle, and uses it only after
 * checking that no data was lost in between.
 *
 * open_work is the only sender of admin commands. Requests read state and handle without the lock,
 * and a completion may clear handle; open_work then leaves TRS_DISK_OPEN.
 */
#ifndef TRS_DISK_TYPES_H
#define TRS_DISK_TYPES_H

#include <linux/blk-mq.h>

#include "../../multipath/client/session.h"
#include "../flush_tracker.h"
#include "../throttle_queue.h"
#include "revalidate.h"

#define TRS_INLINE_SEGMENTS	4
#define TRS_FLUSH_DELAY		(4 * HZ)

struct trs_map_config {
	struct trs_session_config session;
	const char *export;
	enum trs_access access;
	uuid_t uuid;
	int no_path_timeout;
	bool host_disk;
	bool readmit;
	bool mirror_leg;
};

enum trs_disk_command_state {
	TRS_COMMAND_UNUSED,
	TRS_COMMAND_IDLE,
	TRS_COMMAND_IN_FLIGHT,
	TRS_COMMAND_COMPLETED,		/* set by the completion, without disk->lock */
};

/* The disk's one admin command: an OPEN, a QUERY or a SET_ACCESS. */
struct trs_disk_command {
	struct trs_session_admin_cmd admin_cmd;
	enum trs_disk_command_state state;
	bool is_reset;			/* an OPEN for TRS_ACTION_RESET */
	int result;			/* of the last response, after its revalidation */
	struct trs_error error;
};

/* A TRS_SET_ACCESS. It is repeated until the server responds, even if nobody waits for it. */
struct trs_access_change {
	bool is_pending;
	enum trs_access access;
	int result;			/* of the last change */
	struct trs_error error;
};

/* The disk's one RESERVATION or LABEL command, which may outlive a caller that is killed. */
struct trs_handle_command {
	struct mutex lock;		/* serializes callers; taken before disk->lock */
	struct trs_session_admin_cmd admin_cmd;
	bool is_in_flight;
	unsigned int caller_count;
};

struct trs_disk {
	/* Read for each request. */
	struct trs_session *session;
	struct trs_session_disk session_disk;
	u32 handle;			/* zero while the export is not open */
	enum trs_disk_state state;
	bool write_through;		/* fixed, since disks stacked on this one send no flush */
	struct trs_mirror_leg *leg;	/* NULL unless mapped with mirror_leg=1 */
	struct trs_flush_tracker flush_tracker;
	struct trs_throttle throttle;

	struct gendisk *gendisk;
	struct blk_mq_tag_set tags;
	struct list_head node;
	const struct trs_disk_sysfs_ops *sysfs_ops;
	void *sysfs_node;
	int index;
	bool host_disk;
	bool readmit;
	struct delayed_work flush_work;
	struct work_struct limits_work;
	struct delayed_work open_work;
	struct delayed_work abort_work;
	struct trs_open open;
	wait_queue_head_t wait;
	unsigned long closed_at;
	unsigned long flags;		/* TRS_DISK_ bits */
	struct trs_handle_command handle_command;

	struct mutex lock;		/* all below, and changes to state and gendisk */
	struct trs_disk_command command;
	enum trs_disk_action pending_action;
	struct trs_disk_info info;	/* as last accepted */
	enum trs_error_code error_code;	/* in TRS_DISK_FAILED */
	struct trs_error reason;	/* in TRS_DISK_REJECTED and TRS_DISK_FAILED */
	unsigned long retry_at;
	struct trs_access_change access_change;
};

enum {
	TRS_DISK_MAPPING,
	TRS_DISK_REMAPPING,		/* or changing its access mode */
	TRS_DISK_RESETTING,		/* a remap of a failed disk blocks opens */
	TRS_DISK_UNMAPPING,
	TRS_DISK_EVENT_PENDING,		/* an async event requires a QUERY */
	TRS_DISK_TIMEOUT_REPORTED,	/* the event no_path_timeout was emitted for this outage */
	TRS_DISK_OPENED_FOR_WRITE,	/* since it last had no openers; under open_mutex */
	TRS_DISK_CLOSED_BY_SERVER,	/* a request returned TRS_HANDLE_CLOSED */
	TRS_DISK_ACCEPTS_LOSS,		/* the next OPEN clears the export's data_loss */
};

/* A request's driver data. */
struct trs_disk_request {
	struct trs_request request;
	struct sg_table table;
	s64 flush_number;
	u32 max_part_len;		/* after a rejected transfer, otherwise zero */
	blk_status_t status;
	struct scatterlist sg[TRS_INLINE_SEGMENTS];
};

static inline bool trs_disk_has_flag(const struct trs_disk *disk, u32 flag)
{
	return le32_to_cpu(READ_ONCE(disk->info.flags)) & flag;
}

/**
 * struct trs_disk_sysfs_ops - callbacks from a disk to sysfs
 * @session: events of the disk's session; its complete member is trs_disk_complete()
 * @disk_added: creates the disk's attributes
 * @disk_removed: removes them; also called if @disk_added was not, or failed
 *
 * Context: Process context, with no lock of the disk held.
 */
struct trs_disk_sysfs_ops {
	struct trs_session_events session;
	int (*disk_added)(struct trs_disk *disk);
	void (*disk_removed)(struct trs_disk *disk);
};

#endif
