/* SPDX-License-Identifier: GPL-2.0-or-later */
/*
 * A survivor's preempt-and-abort, and a write of its dead victim.
 *
 * The survivor may lose its first link at any step, also to a crash of the server, and then resends
 * the command on a second. Later it clears the reservation, and the victim boots and registers
 * again. The command must succeed and be durable. Once it has returned, no copy of it may be
 * applied, and the victim's old write must not land. Each WITHOUT_ macro removes one rule.
 */

mtype = { UNSENT, ON_WIRE, ADMITTED, STORED, DRAINING, SUCCEEDED, CONFLICTED, DROPPED, IN_DEVICE };

mtype copies[2] = UNSENT;	/* of the command, on each link */
bool is_link_live[2] = true;
bool is_locked;			/* writers_lock */
bool has_returned;

/* The reservation in memory and in the file. It admits the victim while that is registered. */
bool is_victim_registered = true, has_receipt;
bool stored_registration = true, stored_receipt;

mtype victim_write = ON_WIRE;
bool has_victim_handle = true;
bool is_write_fenced;

#define is_answered(link)	(copies[link] == SUCCEEDED || copies[link] == CONFLICTED)

#ifdef WITHOUT_RECEIPT
#define is_duplicate	false
#else
#define is_duplicate	has_receipt
#endif

#ifdef WITHOUT_ABORT_WAIT
#define is_drained	true
#else
#define is_drained	(!is_write_fenced)
#endif

#ifdef WITHOUT_RESENT_WAIT
#define AFTER_DUPLICATE	SUCCEEDED
#else
#define AFTER_DUPLICATE	DRAINING
#endif

active proctype survivor()
{
	bit link;

	copies[0] = ON_WIRE;
	if
	:: is_answered(0)
	:: true ->
#ifndef WITHOUT_COMMAND_FENCE
		is_link_live[0] = false;
#endif
		link = 1;
		copies[1] = ON_WIRE;
		is_answered(1)
	fi;
	atomic {
		assert(copies[link] != CONFLICTED);
		assert(!stored_registration);
		has_returned = true
	}
	/* The next command replaces the receipt. */
	d_step {
		!is_locked;
		is_victim_registered = true;
		stored_registration = true;
		has_receipt = false;
		stored_receipt = false
	}
}

active [2] proctype server()
{
	bit link = _pid - 1;

end:	do
	:: d_step {
		copies[link] == ON_WIRE && !is_locked;
		if
		:: !is_link_live[link] -> copies[link] = DROPPED
		:: is_link_live[link] && is_duplicate -> copies[link] = AFTER_DUPLICATE
		:: else ->
			copies[link] = (is_victim_registered -> ADMITTED : CONFLICTED);
			is_locked = is_victim_registered
		fi
	}
	:: d_step {
		copies[link] == ADMITTED;
		assert(!has_returned);
		stored_registration = false;
#ifndef WITHOUT_STORED_RECEIPT
		stored_receipt = true;
#endif
		copies[link] = STORED
	}
	:: d_step {
		copies[link] == STORED;
		is_victim_registered = false;
		has_receipt = true;
#ifndef WITHOUT_HANDLE_END
		has_victim_handle = false;
#endif
		is_write_fenced = victim_write == IN_DEVICE;
		is_locked = false;
		copies[link] = DRAINING
	}
	:: d_step { copies[link] == DRAINING && is_drained; copies[link] = SUCCEEDED }
	od
}

active proctype device()
{
end:	do
	:: d_step {
		victim_write == ON_WIRE;
		victim_write = (has_victim_handle && is_victim_registered -> IN_DEVICE : DROPPED)
	}
	:: d_step {
		victim_write == IN_DEVICE;
		assert(victim_write != IN_DEVICE || !has_returned);
		victim_write = SUCCEEDED;
		is_write_fenced = false
	}
	od
}

/* Before the second link connects. It ends the first link, all handles and the device's queue. */
active proctype crash()
{
end:	d_step {
		copies[0] != UNSENT && !is_answered(0) && copies[1] == UNSENT;
		copies[0] = DROPPED;
		victim_write = DROPPED;
		is_write_fenced = false;
		is_locked = false;
		is_victim_registered = stored_registration;
		has_receipt = stored_receipt
	}
}
