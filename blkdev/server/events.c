// SPDX-License-Identifier: GPL-2.0-or-later
/* The events of an export. */
#include "../../transport/event.h"
#include "events.h"
#include "writer_table.h"

void trs_export_emit_failure(const struct trs_export *export, const char *cause,
			     const char *message)
{
	struct trs_event event = { .name = "disk_failed", .cause = cause, .export = export->name };

	trs_emit_event(TRS_EVENT_SERVER, &event, "%s: %s", export->device, message);
}

/* Does nothing if the sizes are equal. */
void trs_export_emit_resized(const struct trs_export *export, u64 old_size, u64 size)
{
	struct trs_event event = {
		.name = "resized",
		.cause = size > old_size ? "grew" : "shrank",
		.size = size,
		.export = export->name,
	};

	if (size != old_size)
		trs_emit_event(TRS_EVENT_SERVER, &event, "from %llu to %llu bytes", old_size, size);
}

static void emit_writer_event(const struct trs_export *export, const struct trs_writer *writer,
			      const char *cause, unsigned int nr_writers)
{
	struct trs_event event = {
		.name = "writer_changed",
		.cause = cause,
		.export = export->name,
		.session = writer->sessname,
		.hostname = writer->hostname,
		.host_id = &writer->host_id,
	};

	trs_emit_event(TRS_EVENT_SERVER, &event, "writers: %u", nr_writers);
}

static const char *get_removal_cause(const struct trs_export_metadata *previous,
				     const struct trs_export_metadata *next,
				     const struct trs_writer *writer)
{
	if (trs_find_revoked_host(next, &writer->host_id) >= 0)
		return "revoked";
	return next->last_epoch == previous->last_epoch ? "released" : "replaced";
}

/* Call before the stored @next replaces export->metadata. */
void trs_export_emit_writer_changes(const struct trs_export *export,
				    const struct trs_export_metadata *next)
{
	const struct trs_export_metadata *previous = &export->metadata;
	const struct trs_writer *writer, *old_writer;

	for (writer = previous->writers; writer < trs_get_writers_end(previous); writer++) {
		if (!trs_find_writer_by_epoch(next, writer->epoch))
			emit_writer_event(export, writer, get_removal_cause(previous, next, writer),
					  next->nr_writers);
	}
	for (writer = next->writers; writer < trs_get_writers_end(next); writer++) {
		old_writer = trs_find_writer_by_epoch(previous, writer->epoch);
		if (!old_writer || trs_writer_is_shared(old_writer) != trs_writer_is_shared(writer))
			emit_writer_event(export, writer, old_writer ? "access_changed" : "granted",
					  next->nr_writers);
	}
}
