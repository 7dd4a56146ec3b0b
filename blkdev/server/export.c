// SPDX-License-Identifier: GPL-2.0-or-later
/* Adding and removing exports. */
#include <linux/slab.h>

#include "../../multipath/server/dispatch.h"
#include "../../transport/psk.h"
#include "access.h"
#include "cache.h"
#include "device.h"
#include "export.h"
#include "io.h"
#include "listeners.h"
#include "metadata.h"
#include "payload.h"
#include "queue.h"
#include "registry.h"
#include "state.h"
#include "stats.h"
#include "throttle.h"

/* Protects nr_active and the sysfs nodes of exports. No disk I/O runs under it. */
static DEFINE_MUTEX(admin_lock);
static unsigned int nr_active;
static atomic_t nr_allocated;
static DECLARE_WAIT_QUEUE_HEAD(export_freed);

static void run_periodic_work(struct work_struct *work);
static DECLARE_DELAYED_WORK(periodic_work, run_periodic_work);

static void run_export_tick(struct trs_export *export)
{
	trs_device_rescan(export);
	trs_cache_run_periodic_work(export);
	trs_payloads_trim(export, false);
}

static void run_periodic_work(struct work_struct *work)
{
	trs_visit_active_exports(run_export_tick);
	queue_delayed_work(trs_recovery_wq, &periodic_work, HZ);
}

static void free_export(struct kref *ref)
{
	struct trs_export *export = container_of(ref, struct trs_export, ref);

	kfree(export->metadata.writers);
	trs_stats_destroy(export);
	kfree(export->device);
	kfree(export);
	if (atomic_dec_and_test(&nr_allocated))
		wake_up_all(&export_freed);
}

void trs_export_put(struct trs_export *export)
{
	kref_put(&export->ref, free_export);
}

/* For an export that was active, and has no I/O left. */
static int flush_and_mark_clean(struct trs_export *export, struct trs_error *error)
{
	__le64 cache_losses = READ_ONCE(export->cache_losses);
	int flush_err, err;

	/* Under the lock, so that no command that saw the export active starts a barrier later. */
	trs_export_lock_writers(export);
	if (trs_metadata_has_writer(&export->metadata))
		trs_cache_start_barrier(export);
	trs_export_unlock_writers(export);
	flush_err = trs_cache_wait_for_barrier(export, cache_losses, error);
	trs_export_lock_writers(export);
	err = trs_cache_mark_clean(export, error);
	if (!err)
		trs_metadata_repair(export);
	trs_export_unlock_writers(export);
	/*
	 * Ignore flush_err for a removed device: its state reports that, and the metadata the loss.
	 */
	return err ?: export->previous_state == TRS_EXPORT_NO_DEVICE ? 0 : flush_err;
}

static void release_device(struct trs_export *export)
{
	/* After this, requests that found a handle are queued, and no lookup finds it again. */
	synchronize_rcu_expedited();
	trs_queues_wait_for_running_ops(export);
	if (export->previous_state != TRS_EXPORT_NEW)
		export->release_error = flush_and_mark_clean(export, &export->release_message);
	if (export->release_error)
		pr_err("export %s: %s\n", export->name, export->release_message.text);
	trs_cache_exit(export);
	trs_device_close(export);
	trs_export_change_state(export, TRS_EXPORT_RELEASED);
	trs_rules_free(&export->allow_list);
}

/* For an export in TRS_EXPORT_DELETING. Drops its initial reference. */
static void release_work(struct work_struct *work)
{
	struct trs_export *export = container_of(work, struct trs_export, release_work);

	release_device(export);
	trs_queues_wait_for_all_ops(export);
	/* A fenced write may have queued flush_work on completion. */
	trs_cache_exit(export);
	trs_queues_exit(export);
	trs_export_put(export);
}

/* Drops the caller's reference. */
static int wait_for_release(struct trs_export *export, struct trs_error *error)
{
	int err;

	if (!wait_event_timeout(export->wait, trs_export_get_state(export) == TRS_EXPORT_RELEASED,
				TRS_ADMIN_TIMEOUT))
		err = trs_set_error(error, -ETIMEDOUT,
				    "the export is removed, but %.80s stays claimed and may still change: its I/O or its metadata write did not complete within %d s",
				    export->device, TRS_ADMIN_TIMEOUT / HZ);
	else if (export->release_error)
		err = trs_set_error(error, export->release_error, "the export is removed, but %s",
				    export->release_message.text);
	else
		err = 0;
	trs_export_put(export);
	return err;
}

static struct trs_export *alloc_export(const struct trs_export_config *config)
{
	struct trs_export *export = kzalloc(sizeof(*export), GFP_KERNEL);

	if (!export)
		return NULL;
	atomic_inc(&nr_allocated);
	kref_init(&export->ref);
	strscpy(export->name, config->name, sizeof(export->name));
	export->uuid = config->uuid;
	if (uuid_is_null(&export->uuid))
		uuid_gen(&export->uuid);
	export->read_only = config->access == TRS_ACCESS_RO;
	export->shared = config->shared;
	export->allow_list.rnbd = config->rnbd;
	export->allow_list.tcp = config->tcp || config->tls;
	export->allow_list.tls = config->tls;
	INIT_LIST_HEAD(&export->node);
	INIT_LIST_HEAD(&export->handles);
	INIT_WORK(&export->release_work, release_work);
	init_waitqueue_head(&export->wait);
	mutex_init(&export->writers_lock);
	trs_cache_init(export);
	trs_export_throttle_init(export, &config->limits);
	export->device = kstrdup(config->device, GFP_KERNEL);
	if (export->device && !trs_stats_create(export, trs_server))
		return export;
	trs_export_put(export);
	return NULL;
}

static void lock_admin(void)
{
	trs_assert_config_unlocked();
	mutex_lock(&admin_lock);
}

static void deactivate_export(struct trs_export *export)
{
	lockdep_assert_held(&admin_lock);
	trs_export_change_state(export, TRS_EXPORT_DELETING);
	nr_active--;
	trs_stats_remove_client_nodes(export);
	trs_server->export_removed(export);
	trs_stop_unused_listeners();
}

static int activate_export(struct trs_export *export, struct trs_error *error)
{
	int err = trs_server->export_added(export);

	if (err)
		return err;
	/* Set live before listening, or an early client would be rejected as not allowed. */
	trs_export_change_state(export, TRS_EXPORT_LIVE);
	nr_active++;
	err = trs_start_listeners(export, error);
	if (err)
		deactivate_export(export);
	else
		queue_delayed_work(trs_recovery_wq, &periodic_work, HZ);
	return err;
}

/**
 * trs_export_add() - open a device, load its metadata and export it
 * @config: is not referenced after the call
 * @error: receives the message of a failure
 *
 * Context: Process context. May block on the device or on state_dir.
 * Return: 0 or a negative errno.
 */
int trs_export_add(const struct trs_export_config *config, struct trs_error *error)
{
	int err = config->tls ? trs_check_tls_support("server", error) : 0;
	struct trs_export *export;
	unsigned int i;

	if (err)
		return err;
	export = alloc_export(config);
	if (!export)
		return -ENOMEM;
	err = trs_export_register(export, error);
	for (i = 0; !err && i < config->nr_rules; i++)
		err = trs_add_rule(export, config->rules[i], error);
	err = err ?: trs_device_open(export, error) ?: trs_io_init(export) ?:
	      trs_metadata_load(export, error);
	lock_admin();
	err = err ?: activate_export(export, error);
	if (!err)
		pr_info("exporting %s as %s (%pUb)\n", export->device, export->name, &export->uuid);
	mutex_unlock(&admin_lock);
	if (err) {
		struct trs_error ignored;

		trs_export_change_state(export, TRS_EXPORT_DELETING);
		kref_get(&export->ref);
		queue_work(trs_admin_wq, &export->release_work);
		wait_for_release(export, &ignored);
	}
	return err;
}

static void unregister_export(struct trs_export *export)
{
	deactivate_export(export);
	if (!nr_active)
		cancel_delayed_work_sync(&periodic_work);
	pr_info("removed the export %s\n", export->name);
	queue_work(trs_admin_wq, &export->release_work);
}

/**
 * trs_export_remove() - end an export's I/O, flush its device and release it
 * @name: of an active export, or of one whose removal timed out
 * @error: receives the message of a failure
 *
 * Context: Process context. Sleeps for at most TRS_ADMIN_TIMEOUT.
 * Return: 0 or a negative errno. After -ETIMEDOUT the export is removed but still holds its
 * device, and a repeated call waits again.
 */
int trs_export_remove(const char *name, struct trs_error *error)
{
	struct trs_export *export;

	lock_admin();
	export = trs_export_get_active(name);
	if (export)
		unregister_export(export);
	mutex_unlock(&admin_lock);
	export = export ?: trs_export_get_deleting(name);
	if (!export)
		return trs_set_error(error, -ENOENT, "there is no export named %.200s", name);
	return wait_for_release(export, error);
}

/* Removes all exports, and waits up to TRS_ADMIN_TIMEOUT for their I/O to complete. */
void trs_exports_stop(void)
{
	struct trs_export *export;

	lock_admin();
	while ((export = trs_export_get_active(NULL))) {
		unregister_export(export);
		trs_export_put(export);
	}
	mutex_unlock(&admin_lock);
	wait_event_timeout(export_freed, !atomic_read(&nr_allocated), TRS_ADMIN_TIMEOUT);
}

void trs_exports_exit(void)
{
	while (!wait_event_timeout(export_freed, !atomic_read(&nr_allocated), 30 * HZ))
		pr_warn("module unload is blocked: %d exports have uncompleted I/O\n",
			atomic_read(&nr_allocated));
}
