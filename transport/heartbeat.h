/* SPDX-License-Identifier: GPL-2.0-or-later */
/* Heartbeats of a link's connections, and the times of their last activity. */
#ifndef TRS_HEARTBEAT_H
#define TRS_HEARTBEAT_H

#include <linux/jiffies.h>
#include <linux/ktime.h>
#include <linux/minmax.h>

#include "link_types.h"

void trs_link_ping_queue(struct trs_link *link, unsigned int queue);
void trs_link_ping_or_repeat(struct trs_link *link);
void trs_conn_handle_pong(struct trs_conn *conn);
int trs_link_test_mtu(struct trs_link *link);

static inline void trs_link_ping(struct trs_link *link)
{
	trs_link_ping_queue(link, 0);
}

/* Returns whether the link's activity shows the progress of a large transfer. */
static inline bool trs_link_update_activity(struct trs_link *link)
{
	if (link->ops->update_activity)
		link->ops->update_activity(link);
	return link->ops->update_activity;
}

/* A session's heartbeat timeout, raised to the minimum of @link's transport. */
static inline unsigned int trs_link_clamp_timeout_ms(const struct trs_link *link, unsigned int ms)
{
	return max(ms, link->transport->min_heartbeat_timeout_ms);
}

/* Jiffies since the outstanding ping was sent, or zero if there is none. */
static inline unsigned long trs_link_get_ping_age(const struct trs_link *link)
{
	u64 sent = atomic64_read(&link->conns[0]->ping_sent);

	return sent ? nsecs_to_jiffies(ktime_get_ns() - sent) : 0;
}

/* The jiffies of the last receive or remote acknowledgment on @queue. */
static inline unsigned long trs_link_get_queue_activity(const struct trs_link *link,
							unsigned int queue)
{
	return READ_ONCE(link->conns[queue]->last_activity);
}

static inline void trs_link_record_activity(struct trs_link *link)
{
	unsigned long now = jiffies;

	/* All connections share this cache line, so write it at most once per jiffy. */
	if (READ_ONCE(link->last_activity) != now)
		WRITE_ONCE(link->last_activity, now);
}

static inline void trs_conn_record_activity(struct trs_conn *conn)
{
	unsigned long now = jiffies;

	if (READ_ONCE(conn->last_activity) != now)
		WRITE_ONCE(conn->last_activity, now);
	trs_link_record_activity(conn->link);
}

#endif
