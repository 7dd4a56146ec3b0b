/* SPDX-License-Identifier: GPL-2.0-or-later */
/*
 * A client's session: its paths to one server, and the requests on them.
 *
 * A request enters a submit queue, is sent in a batch on one link, and completes to its disk
 * exactly once. If its link fails and it may modify the disk, it first waits on that link until the
 * server has confirmed a fence.
 *
 * Lock order: the session list's mutex, a queue pair's lock, session->lock. A submit queue's lock
 * is never nested. No lock is held while waiting for the network.
 */
#ifndef TRS_CLIENT_TYPES_H
#define TRS_CLIENT_TYPES_H

#include <linux/hrtimer.h>

#include "../../transport/sockaddr.h"
#include "../auth.h"
#include "../stats.h"
#include "decisions/backoff.h"
#include "decisions/batching.h"
#include "decisions/heartbeat.h"
#include "decisions/latency.h"
#include "decisions/progress.h"
#include "decisions/queues.h"
#include "decisions/selection.h"
#include "states.h"

/* The error of a link that this host closed deliberately. It does not count as a path failure. */
#define TRS_LOCAL_CLOSE	(-ECANCELED)

struct trs_session;
struct trs_path;
struct trs_path_link;

/**
 * struct trs_session_disk - the session's part of a disk
 * @node: in session->disks
 * @dying: fail its requests instead of queueing them
 * @multi_writer: another host may write to the same disk
 * @is_failfast: the session is not live and the disk's timeout has expired, so its I/O fails
 * @no_path_timeout: in seconds, %TRS_UNLIMITED or %TRS_INHERIT_TIMEOUT
 * @stall_time: the jiffies by which a stalled request of this disk predates session->down_at
 * @is_restricted: @denied_links is not empty
 * @denied_links: the links that its export denies, by the server's index
 * @wake: the session's state, @is_failfast or a timeout has changed
 * @async_event: the server reports a change for @handle, or for all handles if that is 0
 *
 * Context: Both callbacks run under session->lock, with interrupts disabled.
 */
struct trs_session_disk {
	struct list_head node;
	bool dying;
	bool multi_writer;
	bool is_failfast;
	int no_path_timeout;
	unsigned long stall_time;
	bool is_restricted;
	DECLARE_BITMAP(denied_links, TRS_MAX_LINKS);
	void (*wake)(struct trs_session_disk *session_disk);
	void (*async_event)(struct trs_session_disk *session_disk, u32 handle);
};

/* Completes with TRS_UNSENT when it is safe to resubmit, and never with TRS_LOST. */
struct trs_request {
	struct trs_op op;
	struct trs_session_disk *session_disk;
	struct trs_path_link __rcu *link;
	u64 sent_ns;
	unsigned int cpu;
	bool retried;
	bool was_throttled;	/* so its disk's next request will wait too */
	struct trs_losses losses;
};

/* An admin command that waits for a path and that the session retries, until its disk is dying. */
struct trs_session_admin_cmd {
	struct trs_request request;
	struct trs_admin_cmd payload;
	struct trs_session *session;
	void (*done)(struct trs_session_admin_cmd *admin_cmd);
	/* Set by the session: done, or a function that retries the command or calls done. */
	void (*end_attempt)(struct trs_session_admin_cmd *admin_cmd);
	bool is_cancelled;
	/* TRS_FEATURE_ bits. On a link that lacks one, the command fails with -EOPNOTSUPP. */
	u16 required_features;
	DECLARE_BITMAP(denied_slots, TRS_MAX_PATHS);	/* they returned TRS_PATH_DENIED */
};

/**
 * struct trs_session_events - a session's calls to the layers above it
 * @complete: ends disk requests, which are linked by op.node
 * @session_added: adds the sysfs node; an error fails the session's creation
 * @session_removed: removes it, after those of the paths
 * @path_added: adds the sysfs node; an error fails the path's creation
 * @path_removed: removes it
 *
 * Context: @complete runs in any context, in an RCU read section. The others may sleep.
 */
struct trs_session_events {
	void (*complete)(struct list_head *ops);
	int (*session_added)(struct trs_session *session);
	void (*session_removed)(struct trs_session *session);
	int (*path_added)(struct trs_path *path);
	void (*path_removed)(struct trs_path *path);
};

/*
 * Zero selects the default or the existing session's value. For nr_poll_queues, tos, digest and
 * tls, -1 does.
 */
struct trs_session_config {
	const char *name;
	const char *key;
	uuid_t host_id;
	int port;
	int tcp_port;
	int tos;
	int pkey;
	int digest;
	int tls;
	int max_io;
	int nr_queues;
	int nr_poll_queues;
	int heartbeat_timeout_ms;
	unsigned int nr_routes;
	struct trs_route routes[TRS_MAX_PATHS];
};

/* The batching state of one blk-mq hardware queue. */
struct trs_submit_queue {
	spinlock_t lock;	/* ops and batch */
	struct list_head ops;
	struct trs_batch batch;
	struct hrtimer coalesce_timer;
	unsigned int cursor;
	unsigned int index;
	struct trs_session *session;
	struct delayed_work timeout_work;
	DECLARE_BITMAP(to_poll, TRS_MAX_PATHS);
} ____cacheline_aligned;

/* The requests that are in flight on one connection. */
struct trs_load {
	atomic_t requests;
	atomic_t sectors;
	u32 min_us, latest_us;		/* round trips since the last monitor pass */
	struct trs_queue_heartbeat heartbeat;
} ____cacheline_aligned;

struct trs_path_link {
	struct trs_link link;
	struct trs_path *path;
	struct trs_session_admin_cmd admin_cmd;	/* its login, and later its fence */
	bool has_response;
	struct trs_login_response login_response;
	struct trs_link_admission admission;
	struct trs_key *key;			/* the session's, when the link was allocated */
	u32 round_trip_ns;			/* the minimum of its heartbeats */
	atomic_t retries;			/* in flight */
	u8 timeout_count;			/* the highest among them */

	/* Used after the link has failed; under session->lock. */
	struct list_head held_requests;	/* requests that wait for its fence */
	struct list_head unfenced_node;	/* once the close has returned all requests */
	unsigned long closed_at;
	enum trs_fence_state fence_state;
	bool has_failed_write;		/* which may still arrive */

	struct trs_load load[];
};

struct trs_migrations {
	atomic_long_t count[2];
	atomic_long_t baseline[2];
};

enum { TRS_MIGRATED_FROM, TRS_MIGRATED_TO };

struct trs_path {
	struct trs_session *session;
	enum trs_path_admin_state admin_state;	/* here, because each completion reads it */
	struct trs_route route;
	uuid_t uuid;
	unsigned int slot;
	struct trs_stats stats;
	struct trs_migrations __percpu *migrations;
	struct work_struct work;	/* the only context that connects and closes links */
	struct kref ref;
	void *sysfs_node;

	/* Under session->lock. */
	struct list_head node;
	struct trs_path_link *link;	/* also while connecting and closing */
	enum trs_path_state state;
	unsigned int priority;
	bool was_up;
	bool is_lost;			/* down, and not because of the administrator */
	bool is_short_of_memory;	/* the next attempt omits optional connections */
	bool has_connect_waiter;	/* a caller waits for the next attempt */
	u16 generation;
	unsigned int attempts_begun, attempts_ended;
	struct trs_backoff backoff;
	size_t reserved_bytes;		/* in the memory budget */
	int error;
	struct trs_error last_error;
	char hca_name[TRS_DEVICE_NAME_SIZE];
	u32 hca_port;
	struct trs_heartbeat heartbeat;
	struct trs_latency latency;
};

/* The session's TRS_REPORT_PATHS. Under session->lock. */
struct trs_path_reporter {
	struct trs_session_admin_cmd admin_cmd;
	unsigned long sent_at;
	u32 sequence;
	bool is_due;
	bool is_in_flight;
	bool is_server_clear;		/* the server is known to list no lost path */
};

struct trs_session {
	/* Read for each batch, and seldom written. */
	const struct trs_protocol *protocol;
	const struct trs_session_events *events;
	struct trs_submit_queue *submit_queues;
	unsigned int nr_queues;		/* the first link to come up may reduce it */
	unsigned int nr_poll_queues;
	enum trs_policy policy;
	unsigned int batch_window;
	enum trs_session_state state;
	bool monitor_idle;		/* the monitor runs every TRS_IDLE_TICK_MS */
	u32 active_max_io;		/* the least of active_paths */
	unsigned int nr_active_paths;
	unsigned int nr_restricted_disks;
	struct trs_path_link __rcu *active_paths[TRS_MAX_PATHS];
	struct trs_path_link __rcu *by_slot[TRS_MAX_PATHS];

	unsigned int nr_required_queues;	/* of nr_queues, those that every link connects */
	void *protocol_state;
	uuid_t uuid;
	struct trs_login_request login;
	struct trs_key *key;		/* changes under lock, with link_settings.tls_key */
	u16 ports[TRS_NR_TRANSPORTS];	/* the server's */
	struct trs_link_settings link_settings;
	u32 max_io_limit;		/* the option max_io */
	int no_path_timeout;
	int max_reconnect_attempts;
	unsigned int heartbeat_timeout_ms;	/* before the allowances for load and delays */
	atomic_t last_handle;
	void *sysfs_node;
	struct list_head node;		/* under the session list's mutex */
	refcount_t ref_count;

	spinlock_t lock ____cacheline_aligned;	/* all below, and its paths' state */
	wait_queue_head_t wait;
	struct list_head paths, disks, unfenced, pending_admin_cmds;
	DECLARE_BITMAP(slots, TRS_MAX_PATHS);
	unsigned int nr_paths, nr_up, nr_admin_cmds;
	unsigned int active_priority;	/* of active_paths */
	bool wake_disks;
	bool is_changing_key;
	u64 timeouts_suspended_until;	/* in 64-bit jiffies */
	bool has_no_path;		/* the event no_path was the last of its kind */
	int min_no_path_timeout;	/* of its disks */
	struct trs_path_reporter path_reporter;
	unsigned long down_at;
	u32 max_io;			/* the least of all links so far; zero before the first */
	struct trs_login_response server;
	unsigned int server_restart_count;	/* changes of server.boot_id */

	struct delayed_work monitor;
	unsigned long last_pass_at, busy_at, suspect_at, latency_aged_at, periodic_work_at;
};

static inline struct trs_path_link *to_path_link(struct trs_link *link)
{
	return container_of(link, struct trs_path_link, link);
}

static inline struct trs_request *to_request(struct trs_op *op)
{
	return container_of(op, struct trs_request, op);
}

static inline struct trs_session_admin_cmd *to_session_admin_cmd(struct trs_op *op)
{
	return container_of(op, struct trs_session_admin_cmd, request.op);
}

static inline bool trs_session_is_live(const struct trs_session *session)
{
	return READ_ONCE(session->state) == TRS_SESSION_LIVE;
}

/* While it is true, no_path_timeout does not expire. */
static inline bool trs_session_is_timeout_suspended(const struct trs_session *session)
{
	return time_before64(get_jiffies_64(), READ_ONCE(session->timeouts_suspended_until));
}

static inline bool trs_path_is_live(const struct trs_path *path)
{
	return READ_ONCE(path->state) == TRS_PATH_LIVE;
}

static inline bool trs_path_is_enabled(const struct trs_path *path)
{
	return READ_ONCE(path->admin_state) == TRS_ADMIN_ENABLED;
}

static inline unsigned int trs_get_queue_conn(const struct trs_session *session,
					      const struct trs_path_link *plink, unsigned int queue)
{
	return trs_map_queue_to_conn(queue, session->nr_queues,
				     trs_link_count_unpolled_conns(&plink->link));
}

static inline unsigned int trs_count_submit_queues(const struct trs_session *session)
{
	return session->nr_queues + session->nr_poll_queues;
}

#endif
