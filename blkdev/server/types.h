/* SPDX-License-Identifier: GPL-2.0-or-later */
/*
 * Exports, and the handles through which sessions have them open.
 *
 * Removing an export first makes it unreachable. Its device is released when the last bio has
 * completed, and its memory when the last op has been freed. multipath/server/lock.c gives the
 * lock order.
 */
#ifndef TRS_BLKDEV_SERVER_TYPES_H
#define TRS_BLKDEV_SERVER_TYPES_H

#include <linux/blkdev.h>

#include "../../compat/backing.h"
#include "../../multipath/server/ops.h"
#include "../flush_tracker.h"
#include "../metadata_format.h"
#include "../throttle_queue.h"
#include "cache_policy.h"
#include "rules.h"

#define TRS_RULE_TEXT_SIZE	(sizeof("key:@/128") + TRS_KEY_NAME_MAX + TRS_ADDR_TEXT_SIZE)
#define TRS_ADMIN_TIMEOUT	(8 * HZ)	/* of a revoke or a removal */
#define TRS_PAYLOAD_CLASSES	9	/* a page, doubling up to TRS_MAX_IO */

/**
 * enum trs_export_state - the lifecycle of an export
 * @TRS_EXPORT_NEW: holds its name and UUID; clients cannot see it yet
 * @TRS_EXPORT_LIVE: clients can open it
 * @TRS_EXPORT_NO_DEVICE: still in sysfs, but its device was removed, so every OPEN fails
 * @TRS_EXPORT_DELETING: has no handle, and its name can be reused. It holds its device and UUID
 * @TRS_EXPORT_RELEASED: its device is closed, and it is in no list
 */
enum trs_export_state {
	TRS_EXPORT_NEW,
	TRS_EXPORT_LIVE,
	TRS_EXPORT_NO_DEVICE,
	TRS_EXPORT_DELETING,
	TRS_EXPORT_RELEASED,
};

struct trs_payload {
	struct list_head node;
	unsigned int class;
	unsigned int chunk_order;
	unsigned int nr_chunks;
	struct scatterlist sg[];
};

/* An I/O request. */
struct trs_io {
	struct trs_session_op session_op;
	struct trs_export_queue *queue;
	struct trs_payload *payload;
	struct trs_client_stats *client_stats;
	u64 arrival_ns;
	struct list_head completed_node;
	s64 flush_number;	/* of a flush; otherwise zero */
	u32 inline_bytes;
	bool is_fenced;
	bool is_volatile;	/* a write that may complete into the device's cache */
	bool needs_flush;	/* a discard, erase or zeroing, since those take no REQ_FUA */
};

/* An export's I/O on one CPU. */
struct trs_export_queue {
	spinlock_t lock;		/* all below */
	struct trs_export *export;
	struct work_struct work;
	int cpu;
	struct list_head pending;	/* for the worker */
	struct list_head starved;	/* wait for buffers or the server's own flush */
	struct list_head running;	/* submitted to the device */
	struct list_head completed;	/* running writes whose completion has to sleep */
	unsigned int nr_ios;		/* ops that reference this queue */
	bool is_draining;		/* wake export->wait whenever an op ends */
	size_t inline_bytes;
	u64 arrival_ns;			/* shared by the ops that arrive together */
	unsigned long arrival_jiffies;

	struct list_head cache[TRS_PAYLOAD_CLASSES];
	size_t used_bytes, cached_bytes;
	bool cache_in_use;
};

/* See cache.c. */
struct trs_export_cache {
	bool is_write_back;		/* implies dirty metadata; under writers_lock */
	bool is_flushing;		/* in flush_work */
	bool has_flush_error;		/* not yet counted as a loss by flush_work */
	unsigned int idle_ticks;	/* since the last write without FUA */
	atomic_t barrier_count;		/* no I/O starts unless this is zero */
	struct trs_flush_tracker tracker;
	s64 last_invalid_flush;		/* flushes up to this one overlapped a loss */
	struct trs_flush_timer flush_timer;	/* under the config lock */
	bool has_metadata_error;
	struct work_struct flush_work;
	struct work_struct metadata_work;
};

struct trs_export {
	const struct trs_backend *backend;
	struct workqueue_struct *io_wq;		/* runs the queues' work items */
	struct trs_backing backing;		/* of the block backend */
	struct trs_file *file;			/* of the file backend */
	struct trs_file_claim *claim;		/* of a file, or of a loop device's file */
	struct trs_export_queue __percpu *queues;
	struct bio_set bios;
	/* Submitted writes whose path or handle has ended. All other I/O waits for them. */
	atomic_t fenced_writes;
	struct trs_export_cache cache;
	wait_queue_head_t wait;
	struct trs_throttle throttle;
	struct trs_export_stats *stats;
	atomic_long_t reservation_conflicts;	/* rejected I/O requests */

	char name[TRS_NAME_SIZE];
	char *device;
	uuid_t uuid;
	bool read_only;			/* this and shared change under both locks */
	bool shared;			/* admits writers with TRS_ACCESS_SHARED */
	void *sysfs_node;
	struct kref ref;
	struct work_struct release_work;
	int release_error;
	struct trs_error release_message;

	/* Under the config lock. */
	enum trs_export_state state;	/* also read without the lock */
	enum trs_export_state previous_state;
	struct list_head node;
	struct hlist_node name_node, uuid_node;
	u32 id;				/* nonzero; the cursor of TRS_LIST */
	struct trs_allow_list allow_list;
	struct list_head handles;
	struct trs_disk_info device_info;	/* the device's part, as of the last rescan */
	__le64 cache_losses;		/* ahead of metadata after a failed flush */

	struct mutex writers_lock;		/* serializes metadata changes */
	struct trs_export_metadata metadata;	/* changed under both locks */
	int stale_slot;				/* one that may differ from metadata, or -1 */
	dev_t state_device;			/* with state_inode, identifies state_dir */
	u64 state_inode;
};

struct trs_handle {
	struct trs_export *export;
	struct trs_client_stats *client_stats;
	bool writable;
	bool queried;			/* since its export's writers last changed */
	u16 reservation_flags;		/* TRS_DISK_RESERVED and the conflict flags */
	bool is_registrant;		/* its host has a reservation key */
	DECLARE_BITMAP(denied_paths, TRS_MAX_LINKS);	/* by index; under the config lock */
	struct trs_server_session *session;
	u32 id;
	__le32 mapping_id;
	__le64 epoch;
	u64 label_sequence;		/* of its latest LABEL; under the config lock */
	struct list_head node;		/* in its export's list */
	struct rcu_head rcu;
};

struct trs_export_config {
	const char *name;
	const char *device;
	uuid_t uuid;
	enum trs_access access;
	bool rnbd;
	bool tcp;
	bool tls;
	bool shared;
	struct trs_rate_limits limits;
	unsigned int nr_rules;
	const char *rules[TRS_MAX_RULES + 1];
};

/**
 * struct trs_server_config - the module's parameters and sysfs operations
 * @ports: to listen on, for each transport
 * @state_dir: absolute path of the directory that holds the exports' metadata
 * @session_sysfs_ops: passed to the session layer
 * @export_added: adds the export's sysfs node. Returns 0 or a negative errno
 * @export_removed: removes that node, and waits for its readers and writers
 * @client_added: adds the sysfs node of a client's counters. Returns 0 or a negative errno
 * @client_removed: removes that node, and waits for its readers and writers
 *
 * Context: All may sleep. @export_added and @export_removed run without the config lock, and the
 * other two under it.
 */
struct trs_server_config {
	u16 ports[TRS_NR_TRANSPORTS];
	const char *state_dir;
	struct trs_server_sysfs_ops session_sysfs_ops;
	int (*export_added)(struct trs_export *export);
	void (*export_removed)(struct trs_export *export);
	int (*client_added)(struct trs_client_stats *client);
	void (*client_removed)(struct trs_client_stats *client);
};

static inline struct trs_io *to_io(struct trs_op *op)
{
	return container_of(op, struct trs_io, session_op.server_op.op);
}

/* In an RCU read section. Returns NULL also if the handle's export denies the path of @op. */
static inline struct trs_handle *trs_find_io_handle(struct trs_server_session *session,
						    struct trs_op *op)
{
	struct trs_handle *handle = xa_load(&session->handles, op->cmd.handle);

	return handle && !test_bit(trs_op_path(op)->index, handle->denied_paths) ? handle : NULL;
}

static inline bool trs_export_has_data_loss(const struct trs_export *export)
{
	return READ_ONCE(export->cache_losses) != READ_ONCE(export->metadata.acknowledged_losses);
}

static inline bool trs_export_device_is_read_only(const struct trs_export *export)
{
	return le32_to_cpu(READ_ONCE(export->device_info.flags)) & TRS_DISK_READ_ONLY;
}

static inline bool trs_export_blocks_io(const struct trs_export *export)
{
	return atomic_read(&export->fenced_writes) || atomic_read(&export->cache.barrier_count);
}

#endif
