// SPDX-License-Identifier: GPL-2.0-or-later
/* The writers and revocations in export metadata. Pure: also compiled in user space. */
#include <linux/kernel.h>
#include <linux/string.h>

#include "writer_table.h"

/* Returns the writer that was granted to @mapping, or NULL. */
const struct trs_writer *trs_find_writer(const struct trs_export_metadata *metadata,
					 const struct trs_mapping *mapping)
{
	const struct trs_writer *writer;

	for (writer = metadata->writers; writer < trs_get_writers_end(metadata); writer++) {
		if (uuid_equal(&writer->session, mapping->session) &&
		    uuid_equal(&writer->host_id, &mapping->login->host_id) &&
		    writer->mapping_id == mapping->id)
			return writer;
	}
	return NULL;
}

const struct trs_writer *trs_find_writer_by_epoch(const struct trs_export_metadata *metadata,
						  __le64 epoch)
{
	const struct trs_writer *writer;

	for (writer = metadata->writers; writer < trs_get_writers_end(metadata); writer++) {
		if (writer->epoch == epoch)
			return writer;
	}
	return NULL;
}

/* Returns the index of @session in revoked_sessions, or -1. */
int trs_find_revoked_session(const struct trs_export_metadata *metadata, const uuid_t *session)
{
	int index;

	for (index = 0; !uuid_is_null(session) && index < TRS_MAX_REVOKED_SESSIONS; index++) {
		if (uuid_equal(&metadata->revoked_sessions[index], session))
			return index;
	}
	return -1;
}

static void delete_writer(struct trs_export_metadata *next, unsigned int index)
{
	next->nr_writers--;
	memmove(&next->writers[index], &next->writers[index + 1],
		(next->nr_writers - index) * sizeof(*next->writers));
}

/*
 * Moves the later writers down by one. An RNBD client's reopen has no epoch, so its session UUID
 * goes to revoked_sessions.
 */
void trs_displace_writer(struct trs_export_metadata *next, unsigned int index)
{
	const struct trs_writer *writer = &next->writers[index];

	if (le32_to_cpu(writer->flags) & TRS_WRITER_NO_EPOCH) {
		memmove(&next->revoked_sessions[1], &next->revoked_sessions[0],
			sizeof(next->revoked_sessions) - sizeof(uuid_t));
		next->revoked_sessions[0] = writer->session;
	}
	delete_writer(next, index);
}

/* For a CLOSE from @mapping. With @is_reopened it keeps its slot. */
void trs_remove_writer(struct trs_export_metadata *next, const struct trs_mapping *mapping,
		       bool is_reopened)
{
	const struct trs_writer *writer = trs_find_writer(next, mapping);
	int revoked_index = trs_find_revoked_session(next, mapping->session);

	if (writer && !is_reopened)
		delete_writer(next, writer - next->writers);
	/* A revoked session that sends CLOSE has discarded its queued I/O. */
	if (revoked_index >= 0)
		next->revoked_sessions[revoked_index] = uuid_null;
}

static bool is_host_selected(const uuid_t *selector, const uuid_t *host_id)
{
	return uuid_is_null(selector) || uuid_equal(selector, host_id);
}

static bool is_unknown_host(const struct trs_export_metadata *metadata, const uuid_t *selector)
{
	return !uuid_is_null(selector) && trs_find_revoked_host(metadata, selector) < 0;
}

/*
 * A nil @host_id selects all writers. Returns -EUSERS if revoked_hosts is full, or -ENOENT if
 * @host_id is neither a writer nor revoked; a revoke that timed out can thus be repeated.
 */
int trs_revoke_writers(struct trs_export_metadata *next, const uuid_t *host_id)
{
	unsigned int index = 0;

	while (index < next->nr_writers) {
		if (!is_host_selected(host_id, &next->writers[index].host_id))
			index++;
		else if (trs_add_revoked_host(next, &next->writers[index].host_id))
			trs_displace_writer(next, index);
		else
			return -EUSERS;
	}
	return is_unknown_host(next, host_id) ? -ENOENT : 0;
}

/* A nil @host_id selects all hosts. Returns -ENOENT if @host_id is not revoked. */
int trs_readmit_hosts(struct trs_export_metadata *next, const uuid_t *host_id)
{
	int index;

	if (is_unknown_host(next, host_id))
		return -ENOENT;
	for (index = 0; index < TRS_MAX_REVOKED_HOSTS; index++) {
		if (is_host_selected(host_id, &next->revoked_hosts[index]))
			next->revoked_hosts[index] = uuid_null;
	}
	return 0;
}
