/* SPDX-License-Identifier: GPL-2.0-or-later */
/*
 * Several writers of one block of a shared export.
 *
 * As under a cluster lock, write N + 1 is issued, by any host, once write N has completed with
 * success or error, or its host has been revoked or has rebooted and mapped again. So a late write
 * is one that decreases the number on the disk. A host's fences block only that host.
 *
 * Host 0 starts as an exclusive writer and changes its mode while mapped. The others are granted
 * only beside shared writers. Each host has two links; see fence.pml for a link's details. Each
 * WITHOUT_ macro removes one rule.
 */

#define HOSTS	3
#define LINKS	6
#define WRITES	3
#define NONE	255
#define host_of(link)	((link) / 2)

mtype = { EMPTY, SENT, SUBMITTED, WRITTEN };

/* The one request that a link can have in flight. */
mtype stage[LINKS] = EMPTY;
byte value[LINKS];

/* The cluster. */
byte current_write = 1;
byte owner = NONE;		/* the host that has issued it */
byte inflight_link = NONE;
byte held_link = NONE;		/* the closed link whose fence it waits for */

/* The clients. */
bool is_closed[LINKS];
bool is_unfenced[LINKS];
bool expects_writers[HOSTS];	/* multi_writer */

/* The server. */
byte disk;
bool is_ended[LINKS];
bool is_fenced_write[LINKS];
bool is_writer[HOSTS];
bool is_shared;			/* the mode of all writers */
bool has_removed_writer;

#define needs_fence(host)	(is_unfenced[2 * (host)] || is_unfenced[2 * (host) + 1])
#define has_fenced_write(host)	(is_fenced_write[2 * (host)] || is_fenced_write[2 * (host) + 1])

/* A fenced write blocks the export, not only its own host. */
#ifdef WITHOUT_EXPORT_HOLD
#define is_io_blocked(host)	has_fenced_write(host)
#else
#define is_io_blocked(host)	(has_fenced_write(0) || has_fenced_write(1) || has_fenced_write(2))
#endif

/* With other writers, a write fails unfenced only after the server's timeout has ended its link. */
#ifdef WITHOUT_SERVER_TIMEOUT
#define may_fail	true
#else
#define may_fail	(!expects_writers[owner] || is_ended[held_link])
#endif

/* Like all I/O, the SET_ACCESS waits for the fence of a failed write. */
#ifdef WITHOUT_CHANGE_FENCE
#define may_send_change	true
#else
#define may_send_change	(!needs_fence(0) || held_link != NONE)
#endif

/* No writer joins an exclusive one. */
#ifdef WITHOUT_EXCLUSION
#define may_join	true
#else
#define may_join	is_shared
#endif

inline complete_write()
{
	current_write++; owner = NONE; inflight_link = NONE; held_link = NONE
}

inline end_link(link)
{
	is_ended[link] = true;
	is_fenced_write[link] = (stage[link] == SUBMITTED);
	if
	:: stage[link] == SENT -> stage[link] = EMPTY; value[link] = 0
	:: else
	fi
}

proctype path(byte link)
{
end:	do
	/* The first attempt of a write, or a retry. A host's links are alike, so it uses them in order. */
	:: d_step { current_write <= WRITES && is_writer[host_of(link)] && !is_closed[link] &&
		    stage[link] == EMPTY && inflight_link == NONE && !needs_fence(host_of(link)) &&
		    (link % 2 == 0 || is_closed[link ^ 1]) && (owner == NONE || owner == host_of(link)) ->
		owner = host_of(link); inflight_link = link; stage[link] = SENT;
		value[link] = current_write }
	:: d_step { stage[link] == SENT && is_writer[host_of(link)] &&
		    !is_io_blocked(host_of(link)) -> stage[link] = SUBMITTED }
	:: d_step { stage[link] == SUBMITTED ->
		assert(value[link] >= disk);
		disk = value[link]; value[link] = 0; is_fenced_write[link] = false;
		stage[link] = (inflight_link == link -> WRITTEN : EMPTY) }
	:: d_step { inflight_link == link && stage[link] == WRITTEN ->
		stage[link] = EMPTY; complete_write() }
	/* The client's timeout. */
	:: d_step { inflight_link == link ->
		is_closed[link] = true; is_unfenced[link] = true; inflight_link = NONE; held_link = link;
		stage[link] = (stage[link] == WRITTEN -> EMPTY : stage[link]) }
	/* A fence over the host's other link. */
	:: d_step { is_unfenced[link] && !is_closed[link ^ 1] ->
		end_link(link); is_unfenced[link] = false;
		held_link = (held_link == link -> NONE : held_link) }
	/* The server's timeout. */
	:: d_step { is_closed[link] && !is_ended[link] -> end_link(link) }
	/* no_path_timeout. */
	:: d_step { held_link == link && may_fail -> complete_write() }
	od
}

proctype change_mode()
{
end:	d_step { may_send_change ->
#ifdef WITHOUT_EARLY_MULTI_WRITER
		skip
#else
		expects_writers[0] = true
#endif
	}
	is_shared = true;
	expects_writers[0] = true
}

proctype join()
{
end:	d_step { may_join ->
		is_writer[1] = true; expects_writers[1] = true;
		is_writer[2] = true; expects_writers[2] = true }
}

/* A revoke, or the OPEN of a rebooted host. The others then take over its lock. */
proctype remove(byte host)
{
end:	d_step { is_writer[host] && !has_removed_writer ->
		is_writer[host] = false; has_removed_writer = true;
#ifndef WITHOUT_REMOVAL_FENCE
		is_fenced_write[2 * host] = (stage[2 * host] == SUBMITTED);
		is_fenced_write[2 * host + 1] = (stage[2 * host + 1] == SUBMITTED);
#endif
		if
		:: owner == host -> complete_write()
		:: else
		fi }
}

init
{
	byte index;

	atomic {
		is_writer[0] = true;
		for (index : 0 .. LINKS - 1) {
			run path(index)
		}
		/* Host 2 is like host 1. */
		run remove(0);
		run remove(1);
		run join();
		run change_mode()
	}
}
