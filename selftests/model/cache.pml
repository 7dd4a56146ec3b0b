/* SPDX-License-Identifier: GPL-2.0-or-later */
/*
 * A device's volatile cache, the export's metadata, and a revoke.
 *
 * The server may crash at any step, even while it writes a slot, and either slot
 * may be corrupt. The surviving metadata must be dirty if an acknowledged write was
 * lost. After a revoke has succeeded, the disk must not change, no write may be
 * lost, and the metadata must store it. Each WITHOUT_ macro removes one rule.
 */

#define WRITES	3
#define STORES	6

mtype = { IDLE, VOLATILE, DURABLE };

typedef Slot {
	byte sequence;		/* 0: torn or corrupt */
	bool is_dirty;
	bool is_revoked
};

Slot slots[2];
byte sequence = 1;
bool is_dirty, is_revoked;	/* the metadata in memory */
bool is_locked;			/* writers_lock */
bool is_write_back;
bool has_revoke_succeeded;

mtype running = IDLE;		/* the write in the device */
byte write_count;
byte cached, flushed;		/* numbers of the newest volatile and the newest flushed write */

#define is_unflushed	(cached > flushed)

#ifdef WITHOUT_FORCED_FUA
#define may_cache	true
#else
#define may_cache	is_write_back
#endif

#ifdef WITHOUT_RUNNING_CHECK
#define may_mark_clean	(!is_unflushed)
#else
#define may_mark_clean	(!is_unflushed && running != VOLATILE)
#endif

inline write_slot(index, dirty, revoked)
{
	slots[index].sequence = 0;
	d_step {
		slots[index].sequence = sequence + 1;
		slots[index].is_dirty = dirty;
		slots[index].is_revoked = revoked
	}
}

inline store_metadata(dirty, revoked)
{
#ifdef WITHOUT_SECOND_SLOT
	write_slot(sequence % 2, dirty, revoked);
#else
	write_slot(0, dirty, revoked);
	write_slot(1, dirty, revoked);
#endif
	d_step { sequence++; is_dirty = dirty; is_revoked = revoked; is_write_back = dirty }
}

/* A flush covers only the writes that had completed when it started. */
inline flush_device(covered)
{
	covered = cached;
	d_step { flushed = (covered > flushed -> covered : flushed); covered = 0 }
}

proctype writer()
{
end:	do
	:: d_step { running == IDLE && write_count < WRITES && !is_revoked ->
		write_count++; running = (may_cache -> VOLATILE : DURABLE) }
	:: d_step { running != IDLE ->
		assert(!has_revoke_succeeded);
		cached = (running == VOLATILE -> write_count : cached); running = IDLE }
	od
}

proctype flusher()
{
	byte covered;

end:	do
	:: is_unflushed -> flush_device(covered)
	od
}

proctype metadata_writer()
{
end:	do
	:: d_step { !is_locked && sequence < STORES -> is_locked = true }
		if
		:: !is_write_back && !is_revoked -> store_metadata(true, false)
		:: is_dirty ->
			is_write_back = false;
			if
			:: may_mark_clean -> store_metadata(false, is_revoked)
			:: else -> is_write_back = true
			fi
		:: else
		fi;
		is_locked = false
	od
}

proctype revoker()
{
	byte covered;

	d_step { !is_locked -> is_locked = true }
	store_metadata(is_dirty, true);
	is_locked = false;
#ifndef WITHOUT_DRAIN
	running == IDLE;
#endif
#ifndef WITHOUT_FLUSH
	flush_device(covered);
#endif
	has_revoke_succeeded = true
}

/* Whether the slot at @index is correct, if the export is loaded from it. */
#define is_slot_consistent(index)	((!is_unflushed || slots[index].is_dirty) && \
				 (!has_revoke_succeeded || slots[index].is_revoked))

/* Either intact slot may be the one that survives. With neither, the export is rejected. */
proctype crash()
{
	d_step {
		assert(!(has_revoke_succeeded && is_unflushed));
		assert(!slots[0].sequence || is_slot_consistent(0));
		assert(!slots[1].sequence || is_slot_consistent(1))
	}
}

init
{
	atomic {
		slots[0].sequence = 1;
		slots[1].sequence = 1;
		run writer();
		run flusher();
		run metadata_writer();
		run revoker();
		run crash()
	}
}
