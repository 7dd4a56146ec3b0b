/* SPDX-License-Identifier: GPL-2.0-or-later */
/*
 * Fence, reconnect and takeover, for one block of one export.
 *
 * Host OLD writes 1, 2, ... WRITES, each after the one before has completed,
 * with success or error. Host NEW takes over and writes a higher number. So a
 * late write is one that decreases the number on the disk.
 *
 * A link is one connection of a path, and is never used again. Whatever was sent on
 * it may still arrive after the client has closed it. A close discards what a queue
 * pair has not transmitted, but not what a TCP socket has passed to the layers below.
 * Link 0 is RDMA, link 1 is TCP, and link 2 is either. Each WITHOUT_ macro removes
 * one rule.
 */

#define WRITES	3
#define LINKS	3	/* of OLD; NEW has one more */
#define OLD	0
#define NEW	1
#define NONE	255
#define REUSED	254	/* the contents of a page after its write has completed */
#define host_of(link)	((link) == LINKS -> NEW : OLD)

mtype = { UNUSED, UP, DOWN, EMPTY, QUEUED, SENT, RECEIVED, SUBMITTED, WRITTEN, STALE };

/* The one request that a link can have in flight. */
mtype stage[LINKS + 1] = EMPTY;
byte value[LINKS + 1];

/* OLD */
mtype state[LINKS] = UNUSED;
bool is_tcp[LINKS];
bool is_unfenced[LINKS];		/* the link was closed with a write in flight */
byte fence_target[LINKS] = NONE;	/* the link that a fence on this one names */
bool is_fence_done[LINKS];
byte current_write = 1;		/* the write that has not completed */
byte inflight_link = NONE;		/* the link that it is in flight on */
bool is_waiting;			/* its link was closed, and it awaits a retry */
bool has_failed_write;			/* a write was failed with no fence */

/* The server. Only the disk and writer_epoch survive a crash. */
byte disk;
byte writer_epoch = 1;		/* the writer's epoch, or 0. Host N is granted N + 1 */
bool is_live[LINKS + 1];
bool has_handle[2];
bool is_fenced_write[LINKS + 1];		/* submitted, and its link or handle has since ended */

#define needs_fence	(is_unfenced[0] || is_unfenced[1] || is_unfenced[2])

/* Two paths. The third link is a reconnect. */
#define may_connect(link)	(link < 2 || state[0] == DOWN || state[1] == DOWN)

#ifdef WITHOUT_FENCE
#define may_retry	true
#else
#define may_retry	(!needs_fence)
#endif

#ifdef WITHOUT_FAILED_WRITE_FENCE
#define may_send	(has_failed_write || may_retry)
#else
#define may_send	may_retry
#endif

#ifdef WITHOUT_HOLD
#define is_io_blocked		false
#else
#define is_io_blocked		(is_fenced_write[0] || is_fenced_write[1] || is_fenced_write[2])
#endif

#ifdef WITHOUT_EPOCH
#define may_reopen(host)	true
#else
#define may_reopen(host)	(writer_epoch == host + 1)
#endif

/* The socket copies a write's data, so no packet refers to its page. */
#ifdef WITHOUT_COPY
#define get_wire_value(link)	(value[link] < current_write -> REUSED : value[link])
#else
#define get_wire_value(link)	value[link]
#endif

/* A write needs a fence once the socket has taken it, even if nothing has been transmitted. */
#ifdef WITHOUT_QUEUED_WRITE_FENCE
#define may_arrive(link)	(stage[link] != QUEUED)
#else
#define may_arrive(link)	true
#endif

/* The server finds the link that a fence names on any transport. */
#ifdef WITHOUT_CROSS_TRANSPORT_FENCE
#define finds_target(link)	(is_tcp[link] == is_tcp[fence_target[link]])
#else
#define finds_target(link)	true
#endif

/* Clears state that can no longer have an effect, which keeps the search small. */
inline discard_dead_state(link)
{
	if
	:: stage[link] != SUBMITTED && stage[link] != WRITTEN && !is_live[link] ||
	   stage[link] != SUBMITTED && stage[link] != QUEUED && stage[link] != SENT &&
	   stage[link] != RECEIVED && inflight_link != link -> stage[link] = EMPTY; value[link] = 0
	:: else
	fi
}

inline end_link(link)
{
	is_live[link] = false;
	is_fenced_write[link] = (stage[link] == SUBMITTED);
	discard_dead_state(link)
}

/* OLD's transitions for one link. */
proctype client(byte link)
{
end:	do
	:: atomic { state[link] == UNUSED && may_connect(link) ->
		if
		:: link != 0 -> is_tcp[link] = true
		:: link != 1
		fi;
		state[link] = UP; is_live[link] = true }
	:: d_step { state[link] == UP && inflight_link == NONE && current_write <= WRITES && may_send ->
		stage[link] = QUEUED; value[link] = current_write; inflight_link = link; is_waiting = false }
	:: d_step { stage[link] == QUEUED -> stage[link] = SENT; value[link] = get_wire_value(link) }
	:: d_step { inflight_link == link && stage[link] == WRITTEN ->
		inflight_link = NONE; current_write++; has_failed_write = false; discard_dead_state(link) }
	:: d_step { inflight_link == link && stage[link] == STALE ->
		inflight_link = NONE; discard_dead_state(link) }
	/* A timeout, which may be spurious. */
	:: d_step { state[link] == UP ->
		state[link] = DOWN;
		is_unfenced[link] = (inflight_link == link && may_arrive(link));
		is_waiting = is_waiting || inflight_link == link;
		stage[link] = (stage[link] == QUEUED && !is_tcp[link] -> STALE : stage[link]);
		inflight_link = (inflight_link == link -> NONE : inflight_link);
		/* Its fence may still arrive, but so may the server's timeout. */
		fence_target[link] = NONE; is_fence_done[link] = false;
		discard_dead_state(link) }
	:: atomic { state[link] == UP && fence_target[link] == NONE && needs_fence ->
		if
		:: is_unfenced[0] -> fence_target[link] = 0
		:: is_unfenced[1] -> fence_target[link] = 1
		:: is_unfenced[2] -> fence_target[link] = 2
		fi }
	:: d_step { state[link] == UP && is_fence_done[link] ->
		is_unfenced[fence_target[link]] = false;
		fence_target[link] = NONE; is_fence_done[link] = false }
	/* no_path_timeout fails the write that waits. */
	:: d_step { is_waiting -> is_waiting = false; current_write++; has_failed_write = true }
	od
}

/* The transitions of the server and its disk for one link. */
proctype server(byte link)
{
end:	do
	:: d_step { is_live[link] && stage[link] == SENT ->
		stage[link] = (has_handle[host_of(link)] -> RECEIVED : STALE) }
	:: d_step { is_live[link] && stage[link] == RECEIVED && !is_io_blocked ->
		stage[link] = (has_handle[host_of(link)] -> SUBMITTED : STALE) }
	:: d_step { stage[link] == SUBMITTED ->
		assert(value[link] != REUSED);
		assert(value[link] >= disk);
		disk = value[link]; stage[link] = WRITTEN; is_fenced_write[link] = false; discard_dead_state(link) }
	:: d_step { link < LINKS && is_live[link] && fence_target[link] != NONE && !is_fence_done[link] ->
		if
		:: finds_target(link) -> end_link(fence_target[link])
#ifdef WITHOUT_CROSS_TRANSPORT_FENCE
		:: else
#endif
		fi;
		is_fence_done[link] = true }
	/* An open, which presents the host's epoch. */
	:: d_step { is_live[link] && !has_handle[host_of(link)] && may_reopen(host_of(link)) ->
		has_handle[host_of(link)] = true }
	/* The server's own timeout. */
	:: d_step { link < LINKS && is_live[link] -> end_link(link) }
	od
}

hidden byte i;

proctype takeover()
{
	d_step {
		writer_epoch = 0;
		has_handle[OLD] = false;
		for (i : 0 .. LINKS - 1) {
			is_fenced_write[i] = (stage[i] == SUBMITTED)
		}
	}
	d_step { writer_epoch = NEW + 1; has_handle[NEW] = true; is_live[LINKS] = true }
	d_step { stage[LINKS] = SENT; value[LINKS] = WRITES + 1 }
}

/* Writes that were in the disk's queue are lost; server() models those that complete first. */
proctype crash()
{
	d_step {
		for (i : 0 .. LINKS) {
			stage[i] = (stage[i] == SUBMITTED -> EMPTY : stage[i]);
			is_live[i] = false;
			is_fenced_write[i] = false;
			discard_dead_state(i)
		}
		has_handle[OLD] = false;
		has_handle[NEW] = false
	}
}

init
{
	byte link;

	atomic {
		for (link : 0 .. LINKS - 1) {
			run client(link);
			run server(link)
		}
		run server(LINKS);
		run takeover();
		run crash()
	}
}
