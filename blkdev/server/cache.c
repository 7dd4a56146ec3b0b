// SPDX-License-Identifier: GPL-2.0-or-later
/*
 * The volatile write cache of an export's device.
 *
 * A write may stay in the cache only while the metadata is dirty, so after a crash the metadata
 * shows whether acknowledged writes were at risk. An idle export is flushed and marked clean. Its
 * next writes use FUA until the metadata is dirty again, so no I/O ever waits for state_dir.
 *
 * A barrier separates two writers: it blocks all I/O until the fenced writes have completed and the
 * device has been flushed.
 */
#include "../../multipath/server/dispatch.h"
#include "backend.h"
#include "cache.h"
#include "events.h"
#include "metadata.h"
#include "queue.h"
#include "registry.h"
#include "state.h"

/*
 * A device may report a lost write only once, so later flushes prove nothing and
 * every client must revalidate.
 */
static void count_failed_flush(struct trs_export *export)
{
	struct trs_export_cache *cache = &export->cache;
	s64 flush_number;

	pr_err("export %s: a flush of %s failed, so acknowledged writes may be lost\n",
	       export->name, export->device);
	trs_export_count_cache_loss(export);
	trs_export_emit_failure(export, "cache_lost", "a flush failed, so writes may be lost");
	flush_number = trs_flush_start(&cache->tracker);
	WRITE_ONCE(cache->last_invalid_flush, flush_number);
	trs_flush_complete(&cache->tracker, flush_number);
	/* Pairs with trs_cache_complete_flush(). */
	smp_store_release(&cache->has_flush_error, false);
}

static void flush_device(struct trs_export *export)
{
	struct trs_export_cache *cache = &export->cache;
	s64 flush_number;

	/*
	 * Client flushes wait meanwhile, since this flush may consume an error that affects them.
	 */
	WRITE_ONCE(cache->is_flushing, true);
	flush_number = trs_flush_start(&cache->tracker);
	if (!export->backend->flush(export))
		trs_flush_complete(&cache->tracker, flush_number);
	else if (trs_flush_is_required(&cache->tracker))
		WRITE_ONCE(cache->has_flush_error, true);
	/* Pairs with trs_cache_complete_flush(). */
	smp_store_release(&cache->is_flushing, false);
}

/* For a client's flush that the device has completed with @status. Returns the status to send. */
int trs_cache_complete_flush(struct trs_export *export, s64 flush_number, int status)
{
	struct trs_export_cache *cache = &export->cache;

	if (unlikely(status)) {
		if (trs_flush_is_required(&cache->tracker)) {
			WRITE_ONCE(cache->has_flush_error, true);
			queue_work(trs_io_wq, &cache->flush_work);
		}
		return status;
	}
	/* Pairs with flush_device() and count_failed_flush(), which set these in this order. */
	if (unlikely(smp_load_acquire(&cache->is_flushing) ||
		     /* As above. */
		     smp_load_acquire(&cache->has_flush_error) ||
		     flush_number <= READ_ONCE(cache->last_invalid_flush)))
		return -EAGAIN;
	trs_flush_complete(&cache->tracker, flush_number);
	return 0;
}

static void run_flush_work(struct work_struct *work)
{
	struct trs_export *export = container_of(work, struct trs_export, cache.flush_work);
	struct trs_export_cache *cache = &export->cache;
	/* Acquire: fenced_writes already includes the writes of these barriers. */
	int barrier_count = atomic_read_acquire(&cache->barrier_count);

	/* The last fenced write queues this work again. */
	if (atomic_read(&export->fenced_writes))
		barrier_count = 0;
	if (barrier_count || trs_flush_is_required(&cache->tracker))
		flush_device(export);
	if (READ_ONCE(cache->has_flush_error))
		count_failed_flush(export);
	atomic_sub(barrier_count, &cache->barrier_count);
	trs_queues_resume(export);
}

/* Call after ending the previous writer's handle, and before the export is released. */
void trs_cache_start_barrier(struct trs_export *export)
{
	/* Pairs with run_flush_work(). */
	atomic_inc_return_release(&export->cache.barrier_count);
	queue_work(trs_io_wq, &export->cache.flush_work);
}

/* Waits with no timeout. @cache_losses is the value from before the barrier. */
int trs_cache_wait_for_barrier(struct trs_export *export, __le64 cache_losses,
			       struct trs_error *error)
{
	wait_event_idle(export->wait, !atomic_read(&export->cache.barrier_count));
	if (READ_ONCE(export->cache_losses) == cache_losses)
		return 0;
	return trs_set_error(error, -EIO,
			     "the flush of %.128s failed, so acknowledged writes may be lost",
			     export->device);
}

/* Returns true, and forces FUA on later writes, if the cache holds no write of this export. */
bool trs_cache_try_write_through(struct trs_export *export)
{
	struct trs_export_cache *cache = &export->cache;
	bool was_write_back = cache->is_write_back;

	lockdep_assert_held(&export->writers_lock);
	WRITE_ONCE(cache->is_write_back, false);
	if (!trs_queues_have_volatile_writes(export) && !trs_flush_is_required(&cache->tracker) &&
	    !READ_ONCE(cache->has_flush_error))
		return true;
	WRITE_ONCE(cache->is_write_back, was_write_back);
	return false;
}

/* Does nothing while a write is unflushed. */
int trs_cache_mark_clean(struct trs_export *export, struct trs_error *error)
{
	if (!trs_metadata_is_dirty(&export->metadata) || !trs_cache_try_write_through(export))
		return 0;
	return trs_metadata_store_dirty_flag(export, false, error);
}

static void run_metadata_work(struct work_struct *work)
{
	struct trs_export *export = container_of(work, struct trs_export, cache.metadata_work);
	struct trs_export_cache *cache = &export->cache;
	struct trs_error error;
	int err = 0;

	trs_export_lock_writers(export);
	if (!trs_export_is_active(export))
		goto unlock;
	if (READ_ONCE(cache->idle_ticks) >= TRS_IDLE_TICKS_TO_CLEAN)
		err = trs_cache_mark_clean(export, &error);
	else if (!cache->is_write_back && trs_metadata_has_writer(&export->metadata))
		err = trs_metadata_store_dirty_flag(export, true, &error);
	if (err && !cache->has_metadata_error)
		pr_err("export %s: writes use FUA until a metadata write succeeds: %s\n",
		       export->name, error.text);
	cache->has_metadata_error = err;
unlock:
	trs_export_unlock_writers(export);
}

static bool has_write_cache(const struct trs_export *export)
{
	return le32_to_cpu(READ_ONCE(export->device_info.flags)) & TRS_DISK_WRITE_CACHE;
}

/* For a write without FUA, under its queue's lock. Returns whether it may stay in the cache. */
bool trs_cache_start_write(struct trs_export *export)
{
	struct trs_export_cache *cache = &export->cache;
	bool is_write_back = READ_ONCE(cache->is_write_back);

	/* At most once per tick, which also rate-limits the retries of a failing store. */
	if (unlikely(READ_ONCE(cache->idle_ticks))) {
		WRITE_ONCE(cache->idle_ticks, 0);
		if (!is_write_back && has_write_cache(export))
			queue_work(trs_admin_wq, &cache->metadata_work);
	}
	return is_write_back;
}

/* Once a second. */
void trs_cache_run_periodic_work(struct trs_export *export)
{
	struct trs_export_cache *cache = &export->cache;
	struct trs_cache_sample sample = {
		.last_required = atomic64_read(&cache->tracker.last_required),
		.last_completed = atomic64_read(&cache->tracker.last_completed),
		.idle_ticks = min(READ_ONCE(cache->idle_ticks) + 1, TRS_IDLE_TICKS_TO_CLEAN),
		.is_dirty = trs_metadata_is_dirty(&export->metadata),
	};
	enum trs_cache_action action;

	WRITE_ONCE(cache->idle_ticks, sample.idle_ticks);
	trs_assert_config_locked();
	action = trs_decide_cache_action(&cache->flush_timer, &sample);
	if (action == TRS_CACHE_FLUSH)
		queue_work(trs_io_wq, &cache->flush_work);
	else if (action == TRS_CACHE_MARK_CLEAN)
		queue_work(trs_admin_wq, &cache->metadata_work);
}

void trs_cache_init(struct trs_export *export)
{
	INIT_WORK(&export->cache.flush_work, run_flush_work);
	INIT_WORK(&export->cache.metadata_work, run_metadata_work);
	export->cache.idle_ticks = TRS_IDLE_TICKS_TO_CLEAN;
}

void trs_cache_exit(struct trs_export *export)
{
	cancel_work_sync(&export->cache.flush_work);
	cancel_work_sync(&export->cache.metadata_work);
}
