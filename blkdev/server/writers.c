// SPDX-License-Identifier: GPL-2.0-or-later
/*
 * Write access to an export. A writer keeps its slot, connected or not, until it closes, its host
 * reconnects without the mapping, the administrator revokes it, or another host takes it once a
 * reservation has fenced it. Every change is stored in the metadata before it takes effect, and a
 * barrier follows the removal of every writer.
 */
#include <linux/slab.h>

#include "cache.h"
#include "grant.h"
#include "metadata.h"
#include "probe.h"
#include "registry.h"
#include "state.h"
#include "status.h"
#include "trace.h"
#include "writers.h"

static struct trs_mapping make_mapping(const struct trs_server_session *session, __le32 mapping_id)
{
	return (struct trs_mapping) { &session->login, &session->uuid, mapping_id };
}

/* Stores @next, ends the handles of the writers that are not in it, and notifies the others. */
int trs_writers_commit(struct trs_export *export, struct trs_export_metadata *next,
		       struct trs_error *error)
{
	bool has_loss_changed = next->acknowledged_losses != export->metadata.acknowledged_losses;
	int err;

	if (!trs_metadata_has_writer(next) && trs_cache_try_write_through(export))
		next->flags &= ~cpu_to_le32(TRS_METADATA_DIRTY);
	err = trs_metadata_store(export, next, error);
	if (!err)
		trs_export_apply_writers(export, has_loss_changed);
	return err;
}

/* Whether @open resumes a grant with no metadata change, and so without writers_lock. */
bool trs_writer_try_resume(struct trs_export *export, struct trs_server_session *session,
			   const struct trs_open *open)
{
	struct trs_mapping mapping = make_mapping(session, open->mapping_id);

	trs_assert_config_locked();
	if (!trs_can_resume_grant(&export->metadata, export->cache_losses, &mapping, open))
		return false;
	trace_trs_writer_grant(export, &mapping, TRS_GRANT_RESUME, open->epoch, 0);
	return true;
}

static int commit_new_writer(struct trs_export *export, struct trs_export_metadata *next,
			     const struct trs_grant *grant, struct trs_error *error)
{
	int err;

	/* Otherwise the next tick would clear the dirty flag again. */
	if (trs_metadata_is_dirty(next))
		WRITE_ONCE(export->cache.idle_ticks, 0);
	err = trs_writers_commit(export, next, error);
	if (!err && grant->needs_barrier)
		trs_cache_start_barrier(export);
	/* A shared writer always expects others. */
	if (!err && grant->slot && !trs_metadata_has_shared_writers(next))
		trs_fence_unnotified_writer(export, next->writers);
	return err;
}

static int reject_busy(const struct trs_export *export, const struct trs_export_metadata *next,
		       const struct trs_writer *writer, struct trs_error *error)
{
	return trs_set_error(error, -EBUSY,
			     "export %.48s has %s: host %.48s (%pUb), session %.48s", export->name,
			     trs_writer_is_shared(writer) ? "shared writers, including" :
			     next->nr_writers > 1 ? "two writers, including" : "a writer",
			     writer->hostname, &writer->host_id, writer->sessname);
}

static int apply_grant(struct trs_export *export, struct trs_export_metadata *next,
		       const struct trs_grant *grant, struct trs_error *error)
{
	switch (grant->action) {
	case TRS_GRANT_NEW:
		return commit_new_writer(export, next, grant, error);
	case TRS_GRANT_RESUME:
		return 0;
	case TRS_GRANT_CHANGE_SHARING:
	case TRS_GRANT_RESUME_ACCEPT_LOSS:
		return trs_writers_commit(export, next, error);
	case TRS_GRANT_RESUME_DISPROVE_LOSS:
		if (!trs_writers_commit(export, next, error))
			pr_info("export %s: cleared data_loss: the only writer had flushed all its writes\n",
				export->name);
		return 0;
	case TRS_GRANT_REJECT_NOT_READMITTED:
		return trs_set_error(error, -EPERM,
				     "this host was revoked as the writer of %.128s, and an administrator must readmit it",
				     export->name);
	case TRS_GRANT_REJECT_BUSY:
		return reject_busy(export, next, &next->writers[grant->slot], error);
	case TRS_GRANT_REJECT_NOT_SHARED:
		return trs_set_error(error, -EOPNOTSUPP,
				     "access_mode=shared requires shared=1 on export %.200s",
				     export->name);
	case TRS_GRANT_REJECT_FULL:
		return trs_set_error(error, -EUSERS,
				     "export %.128s has the maximum of %d writers; revoke those that will not return",
				     export->name, TRS_MAX_WRITERS);
	case TRS_GRANT_REJECT_LOSS:
		return trs_set_error(error, -EIO,
				     "export %.128s may have lost this client's writes: it must unmap the disk",
				     export->name);
	default:
		return trs_set_error(error, -EPERM, "this host was revoked as the writer of %.200s",
				     export->name);
	}
}

/* For an OPEN or a SET_ACCESS. Requires writers_lock. On success @epoch identifies the grant. */
int trs_writer_grant(struct trs_export *export, struct trs_server_session *session,
		     const struct trs_open *open, bool is_access_change, __le64 *epoch,
		     struct trs_error *error)
{
	struct trs_export_metadata *next = trs_metadata_copy(export);
	struct trs_grant_request request = {
		.mapping = make_mapping(session, open->mapping_id),
		.open = open,
		.is_access_change = is_access_change,
		.is_export_shared = export->shared,
		.supports_epochs = trs_protocol_has(session->protocol, TRS_CAP_EPOCHS),
		.has_write_cache = le32_to_cpu(READ_ONCE(export->device_info.flags)) &
				   TRS_DISK_WRITE_CACHE,
	};
	unsigned long start_time = jiffies;
	struct trs_grant grant;
	int err;

	if (!next)
		return -ENOMEM;
	while ((grant = trs_decide_grant(next, &request)).action == TRS_GRANT_PROBE_WRITER) {
		bool is_alive = trs_probe_writer(export, &next->writers[grant.slot], start_time);

		request.liveness[grant.slot] = is_alive ? TRS_LIVENESS_ALIVE : TRS_LIVENESS_DEAD;
	}
	err = apply_grant(export, next, &grant, error);
	*epoch = err ? 0 : next->writers[grant.slot].epoch;
	trace_trs_writer_grant(export, &request.mapping, grant.action, *epoch, err);
	kfree(next);
	return err;
}

static int remove_writer(struct trs_export *export, const struct trs_mapping *mapping,
			 struct trs_error *error)
{
	const struct trs_writer *writer = trs_find_writer(&export->metadata, mapping);
	/* An RNBD client may have reopened the export with the same mapping_id. */
	bool is_reopened = writer && trs_is_writer_connected(export, writer);
	struct trs_export_metadata *next;
	int err;

	if ((!writer || is_reopened) &&
	    trs_find_revoked_session(&export->metadata, mapping->session) < 0)
		return 0;
	next = trs_metadata_copy(export);
	if (!next)
		return -ENOMEM;
	trs_remove_writer(next, mapping, is_reopened);
	err = trs_writers_commit(export, next, error);
	kfree(next);
	return err;
}

/*
 * For a mapping whose handle has ended or become read-only. It keeps its writer slot until its
 * writes are on stable storage, or are known to be lost.
 */
int trs_writer_release(struct trs_export *export, struct trs_server_session *session,
		       __le32 mapping_id, struct trs_error *error)
{
	struct trs_mapping mapping = make_mapping(session, mapping_id);
	__le64 cache_losses = READ_ONCE(export->cache_losses);
	int flush_err = 0, err = 0;

	trs_export_lock_writers(export);
	if (trs_export_is_active(export) && trs_find_writer(&export->metadata, &mapping)) {
		trs_cache_start_barrier(export);
		trs_export_unlock_writers(export);
		flush_err = trs_cache_wait_for_barrier(export, cache_losses, error);
		trs_export_lock_writers(export);
	}
	/* Once the export is not active, another export may own its metadata file. */
	if (trs_export_is_active(export))
		err = remove_writer(export, &mapping, error);
	trs_export_unlock_writers(export);
	return err ?: flush_err;
}
