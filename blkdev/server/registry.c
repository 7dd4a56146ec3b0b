// SPDX-License-Identifier: GPL-2.0-or-later
/* The list of exports, and the updates of a listed export that need the config lock. */
#include <linux/hashtable.h>
#include <linux/jhash.h>

#include "../../multipath/server/lock.h"
#include "../../multipath/server/session.h"
#include "device.h"
#include "events.h"
#include "handle.h"
#include "registry.h"
#include "state.h"
#include "throttle.h"
#include "writer_table.h"

const struct trs_server_config *trs_server;
LIST_HEAD(trs_exports);
static DEFINE_XARRAY(exports_by_id);
static u32 last_id;
/* Both hold the same exports as trs_exports. */
static DEFINE_HASHTABLE(exports_by_name, 10);
static DEFINE_HASHTABLE(exports_by_uuid, 10);

static u32 hash_name(const char *name)
{
	return jhash(name, strlen(name), 0);
}

static u32 hash_uuid(const uuid_t *uuid)
{
	return jhash(uuid, sizeof(*uuid), 0);
}

/* At most one export of a name is not in TRS_EXPORT_DELETING. Of the others, returns the latest. */
static struct trs_export *find_by_name(const char *name, bool is_deleting)
{
	struct trs_export *export;

	trs_assert_config_locked();
	hash_for_each_possible(exports_by_name, export, name_node, hash_name(name)) {
		bool is_export_deleting = export->state == TRS_EXPORT_DELETING;

		if (is_export_deleting == is_deleting && !strcmp(export->name, name))
			return export;
	}
	return NULL;
}

static int check_unique(const struct trs_export *export, struct trs_error *error)
{
	struct trs_export *other;

	if (find_by_name(export->name, false))
		return trs_set_error(error, -EEXIST, "export %.200s already exists", export->name);
	hash_for_each_possible(exports_by_uuid, other, uuid_node, hash_uuid(&export->uuid)) {
		if (uuid_equal(&other->uuid, &export->uuid))
			return trs_set_error(error, -EEXIST, "export %.128s has the UUID %pUb%s",
					     other->name, &other->uuid,
					     other->state == TRS_EXPORT_DELETING ?
					     " until its I/O completes" : "");
	}
	return 0;
}

static void add_to_lists(struct trs_export *export)
{
	list_add_tail(&export->node, &trs_exports);
	hash_add(exports_by_name, &export->name_node, hash_name(export->name));
	hash_add(exports_by_uuid, &export->uuid_node, hash_uuid(&export->uuid));
}

/* Also for an export that trs_export_register() has refused. */
static void remove_from_lists(struct trs_export *export)
{
	list_del(&export->node);
	hash_del(&export->name_node);
	hash_del(&export->uuid_node);
}

/* Claims the name and the UUID of a new export. */
int trs_export_register(struct trs_export *export, struct trs_error *error)
{
	int err;

	trs_config_lock();
	err = check_unique(export, error);
	export->id = ++last_id;
	err = err ?: xa_insert(&exports_by_id, export->id, export, GFP_KERNEL);
	if (!err)
		add_to_lists(export);
	trs_config_unlock();
	return err;
}

/* Does nothing if the transition is invalid. */
void trs_export_change_state(struct trs_export *export, enum trs_export_state state)
{
	trs_config_lock();
	if (trs_export_set_state(export, state)) {
		if (state == TRS_EXPORT_DELETING) {
			xa_erase(&exports_by_id, export->id);
			trs_handles_end_export(export);
		} else if (state == TRS_EXPORT_RELEASED) {
			remove_from_lists(export);
		}
	}
	trs_config_unlock();
}

/* Returns the active export named @name, or any if @name is NULL. Requires the config lock. */
struct trs_export *trs_export_find(const char *name)
{
	struct trs_export *export;

	trs_assert_config_locked();
	if (name) {
		export = find_by_name(name, false);
		return export && trs_export_is_active(export) ? export : NULL;
	}
	list_for_each_entry(export, &trs_exports, node) {
		if (trs_export_is_active(export))
			return export;
	}
	return NULL;
}

/* Returns an export that is new or active, or NULL. Requires the config lock. */
struct trs_export *trs_export_find_by_id(u32 id)
{
	trs_assert_config_locked();
	return xa_load(&exports_by_id, id);
}

/* Returns the new or active export with the lowest ID above @id. Requires the config lock. */
struct trs_export *trs_export_find_next(u32 id)
{
	unsigned long index = id;

	trs_assert_config_locked();
	return xa_find_after(&exports_by_id, &index, ULONG_MAX, XA_PRESENT);
}

/* As trs_export_find(), but it takes the lock and returns a reference. */
struct trs_export *trs_export_get_active(const char *name)
{
	struct trs_export *export;

	trs_config_lock();
	export = trs_export_find(name);
	if (export)
		kref_get(&export->ref);
	trs_config_unlock();
	return export;
}

/* Returns, with a reference, an export named @name that is removed but still has its device. */
struct trs_export *trs_export_get_deleting(const char *name)
{
	struct trs_export *export;

	trs_config_lock();
	export = find_by_name(name, true);
	if (export)
		kref_get(&export->ref);
	trs_config_unlock();
	return export;
}

/* @visit runs under the config lock. */
void trs_visit_active_exports(void (*visit)(struct trs_export *export))
{
	struct trs_export *export;

	trs_config_lock();
	list_for_each_entry(export, &trs_exports, node) {
		if (trs_export_is_active(export))
			visit(export);
	}
	trs_config_unlock();
}

/**
 * trs_export_rescan() - read a device's size and limits again, and notify clients of a change
 * @export: the export
 *
 * Context: Process context.
 */
void trs_export_rescan(struct trs_export *export)
{
	trs_config_lock();
	trs_device_rescan(export);
	trs_config_unlock();
}

/**
 * trs_export_change_limits() - change an export's rate limits, and notify its clients
 * @export: the export
 * @max_iops: the new value, or NULL to keep it
 * @max_bandwidth: the same
 *
 * Context: Process context.
 */
void trs_export_change_limits(struct trs_export *export, const u64 *max_iops,
			      const u64 *max_bandwidth)
{
	struct trs_rate_limits limits;

	trs_config_lock();
	limits = trs_export_get_limits(export);
	if (max_iops)
		limits.max_iops = *max_iops;
	if (max_bandwidth)
		limits.max_bandwidth = *max_bandwidth;
	trs_export_apply_limits(export, &limits);
	trs_handles_notify(export);
	trs_config_unlock();
}

/* For @metadata that is on stable storage. @writers and @reservation are lasting copies. */
void trs_export_publish_metadata(struct trs_export *export,
				 const struct trs_export_metadata *metadata,
				 struct trs_writer *writers,
				 struct trs_reservation_state *reservation)
{
	lockdep_assert_held(&export->writers_lock);
	trs_config_lock();
	/* A new export only loads the writers that it had. */
	if (export->state != TRS_EXPORT_NEW)
		trs_export_emit_writer_changes(export, metadata);
	export->metadata = *metadata;
	export->metadata.writers = writers;
	export->metadata.reservation = reservation;
	WRITE_ONCE(export->cache.is_write_back, trs_metadata_is_dirty(metadata));
	trs_config_unlock();
}

/*
 * Ends the handles of the writers that are no longer in the metadata, and notifies the others. A
 * shared writer's description does not depend on the other writers, so it needs an event only if
 * @has_loss_changed. Otherwise n writers would cause n * n queries.
 */
void trs_export_apply_writers(struct trs_export *export, bool has_loss_changed)
{
	bool skips_writers = trs_metadata_has_shared_writers(&export->metadata) &&
			     !has_loss_changed;
	struct trs_handle *handle, *next;

	lockdep_assert_held(&export->writers_lock);
	trs_config_lock();
	list_for_each_entry_safe(handle, next, &export->handles, node) {
		if (handle->writable &&
		    !trs_find_writer_by_epoch(&export->metadata, handle->epoch)) {
			trs_handle_end(handle, true);
		} else if (!handle->writable || !skips_writers) {
			handle->queried = false;
			trs_send_async_event(handle->session, handle->id);
		}
	}
	trs_config_unlock();
}

/* Ends all handles, so that every client revalidates and sees the new count. */
void trs_export_count_cache_loss(struct trs_export *export)
{
	trs_config_lock();
	WRITE_ONCE(export->cache_losses, cpu_to_le64(le64_to_cpu(export->cache_losses) + 1));
	trs_handles_end_export(export);
	trs_config_unlock();
}
