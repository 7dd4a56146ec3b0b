// SPDX-License-Identifier: GPL-2.0-or-later
/* Decides an OPEN or a SET_ACCESS for writing. Pure: also compiled in user space. */
#include <linux/kernel.h>
#include <linux/string.h>

#include "grant.h"
#include "reservation_rules.h"

/* True if only this writer's data was at risk, and it had flushed all of it. */
static bool disproves_loss(const struct trs_export_metadata *metadata, const struct trs_open *open)
{
	return (open->flags & TRS_OPEN_ALL_FLUSHED) && open->epoch &&
	       open->epoch == metadata->unflushed_epoch;
}

/* Whether @open resumes a grant with no change to @metadata, whose cache_losses may be stale. */
bool trs_can_resume_grant(const struct trs_export_metadata *metadata, __le64 cache_losses,
			  const struct trs_mapping *mapping, const struct trs_open *open)
{
	const struct trs_writer *writer = trs_find_writer(metadata, mapping);

	return writer && writer->epoch == open->epoch &&
	       (cache_losses == metadata->acknowledged_losses ||
		(!(open->flags & TRS_OPEN_ACCEPT_LOSS) && !disproves_loss(metadata, open)));
}

static enum trs_grant_action resume_writer(struct trs_export_metadata *next,
					   const struct trs_open *open, unsigned int index)
{
	if (next->cache_losses == next->acknowledged_losses)
		return TRS_GRANT_RESUME;
	/* An RNBD client does not check cache_losses when it reopens. */
	if ((le32_to_cpu(next->writers[index].flags) & TRS_WRITER_NO_EPOCH) &&
	    next->writers[index].losses_at_grant != next->cache_losses)
		return TRS_GRANT_REJECT_LOSS;
	if (!(open->flags & TRS_OPEN_ACCEPT_LOSS) && !disproves_loss(next, open))
		return TRS_GRANT_RESUME;
	next->acknowledged_losses = next->cache_losses;
	return open->flags & TRS_OPEN_ACCEPT_LOSS ? TRS_GRANT_RESUME_ACCEPT_LOSS :
						    TRS_GRANT_RESUME_DISPROVE_LOSS;
}

/* Whether the writers in @next exclude one more with @access. */
static bool has_conflicting_writer(const struct trs_export_metadata *next, enum trs_access access)
{
	if (trs_metadata_has_shared_writers(next))
		return access != TRS_ACCESS_SHARED;
	return next->nr_writers > 1 || (next->nr_writers && access != TRS_ACCESS_MIGRATION);
}

/* Whether a reservation has fenced @writer, and @request needs a slot to be freed. */
static bool may_take_fenced_slot(const struct trs_export_metadata *metadata,
				 const struct trs_grant_request *request,
				 const struct trs_writer *writer)
{
	return trs_is_host_fenced(metadata->reservation, &writer->host_id) &&
	       (metadata->nr_writers == TRS_MAX_WRITERS ||
		has_conflicting_writer(metadata, request->open->access));
}

/* Whether the writer in slot @index is a mapping that its host still has. */
static enum trs_liveness get_liveness(const struct trs_export_metadata *metadata,
				      const struct trs_grant_request *request, unsigned int index)
{
	const struct trs_login_request *login = request->mapping.login;
	const struct trs_writer *writer = &metadata->writers[index];

	/* Another host can displace a writer only after a reservation has fenced it. */
	if (!uuid_equal(&writer->host_id, &login->host_id))
		return may_take_fenced_slot(metadata, request, writer) ? request->liveness[index] :
									 TRS_LIVENESS_ALIVE;
	/* A session maps an export once. Other boots did not respond to the host probe. */
	if (uuid_equal(&writer->session, request->mapping.session) ||
	    !uuid_equal(&writer->boot_id, &login->boot_id))
		return TRS_LIVENESS_DEAD;
	return request->liveness[index];
}

static bool displace_dead_writers(struct trs_export_metadata *next,
				  const struct trs_grant_request *request)
{
	unsigned int index = next->nr_writers;
	bool has_displaced = false;

	/* Downward, so that the remaining indexes still match request->liveness. */
	while (index--) {
		if (get_liveness(next, request, index) == TRS_LIVENESS_DEAD) {
			trs_displace_writer(next, index);
			has_displaced = true;
		}
	}
	return has_displaced;
}

static bool is_shared_request(const struct trs_grant_request *request)
{
	return request->open->access == TRS_ACCESS_SHARED;
}

static void add_writer(struct trs_export_metadata *next, const struct trs_grant_request *request)
{
	const struct trs_login_request *login = request->mapping.login;
	struct trs_writer *writer = &next->writers[next->nr_writers++];

	le64_add_cpu(&next->last_epoch, 1);
	*writer = (struct trs_writer) {
		.epoch = next->last_epoch,
		.host_id = login->host_id,
		.boot_id = login->boot_id,
		.session = *request->mapping.session,
		.mapping_id = request->mapping.id,
		.flags = cpu_to_le32((request->supports_epochs ? 0 : TRS_WRITER_NO_EPOCH) |
				     (is_shared_request(request) ? TRS_WRITER_SHARED : 0)),
		.losses_at_grant = next->cache_losses,
	};
	strscpy(writer->hostname, login->hostname, sizeof(writer->hostname));
	strscpy(writer->sessname, login->sessname, sizeof(writer->sessname));
	if (request->open->flags & TRS_OPEN_ACCEPT_LOSS)
		next->acknowledged_losses = next->cache_losses;
	/* Set the dirty flag in this store, so that the first writes need no FUA. */
	if (request->has_write_cache)
		next->flags |= cpu_to_le32(TRS_METADATA_DIRTY);
}

static struct trs_grant grant_new_writer(struct trs_export_metadata *next,
					 const struct trs_grant_request *request)
{
	int revoked_index = trs_find_revoked_host(next, &request->mapping.login->host_id);
	const struct trs_open *open = request->open;
	unsigned int index;
	bool has_displaced;

	if (revoked_index >= 0 && !(open->flags & TRS_OPEN_READMIT))
		return (struct trs_grant) { .action = TRS_GRANT_REJECT_NOT_READMITTED };
	if (is_shared_request(request) && !request->is_export_shared)
		return (struct trs_grant) { .action = TRS_GRANT_REJECT_NOT_SHARED };
	for (index = 0; index < next->nr_writers; index++) {
		if (get_liveness(next, request, index) == TRS_LIVENESS_UNKNOWN)
			return (struct trs_grant) { TRS_GRANT_PROBE_WRITER, index };
	}
	has_displaced = displace_dead_writers(next, request);
	if (has_conflicting_writer(next, open->access))
		return (struct trs_grant) { TRS_GRANT_REJECT_BUSY, 0 };
	if (next->nr_writers == TRS_MAX_WRITERS)
		return (struct trs_grant) { .action = TRS_GRANT_REJECT_FULL };
	if (revoked_index >= 0)
		next->revoked_hosts[revoked_index] = uuid_null;
	add_writer(next, request);
	return (struct trs_grant) { TRS_GRANT_NEW, next->nr_writers - 1, has_displaced };
}

/* Only a sole writer may change, since the others rely on its mode. */
static struct trs_grant change_sharing(struct trs_export_metadata *next,
				       const struct trs_grant_request *request, unsigned int index)
{
	if (is_shared_request(request) == trs_writer_is_shared(&next->writers[index]))
		return (struct trs_grant) { TRS_GRANT_RESUME, index };
	if (is_shared_request(request) && !request->is_export_shared)
		return (struct trs_grant) { .action = TRS_GRANT_REJECT_NOT_SHARED };
	if (next->nr_writers > 1)
		return (struct trs_grant) { TRS_GRANT_REJECT_BUSY, !index };
	next->writers[index].flags ^= cpu_to_le32(TRS_WRITER_SHARED);
	return (struct trs_grant) { TRS_GRANT_CHANGE_SHARING, index };
}

/* @next is a copy of the metadata with the current cache_losses. Discard it after a rejection. */
struct trs_grant trs_decide_grant(struct trs_export_metadata *next,
				  const struct trs_grant_request *request)
{
	const struct trs_writer *writer = trs_find_writer(next, &request->mapping);
	const struct trs_open *open = request->open;
	unsigned int index;

	if (open->epoch ? !writer || writer->epoch != open->epoch :
			  trs_find_revoked_session(next, request->mapping.session) >= 0)
		return (struct trs_grant) { .action = TRS_GRANT_REJECT_REVOKED };
	if (!writer)
		return grant_new_writer(next, request);
	index = writer - next->writers;
	if (request->is_access_change)
		return change_sharing(next, request, index);
	return (struct trs_grant) { resume_writer(next, open, index), index };
}
