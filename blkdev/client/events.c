// SPDX-License-Identifier: GPL-2.0-or-later
/* The events of a disk. */
#include "events.h"
#include "timeout.h"

/* Adds the names of @disk to @event. Does nothing until the disk is mapped. */
void trs_disk_emit_event(const struct trs_disk *disk, struct trs_event *event,
			 const char *format, ...)
{
	struct va_format message = { .fmt = format };
	va_list args;

	lockdep_assert_held(&disk->lock);
	if (!disk->gendisk)
		return;
	event->session = disk->session->login.sessname;
	event->export = disk->open.name;
	event->disk = disk->gendisk->disk_name;
	va_start(args, format);
	message.va = &args;
	trs_emit_event(TRS_EVENT_CLIENT, event, "%pV", &message);
	va_end(args);
}

/* Call after disk->info has changed. */
void trs_disk_emit_changes(const struct trs_disk *disk, const struct trs_disk_info *old_info)
{
	u64 old_size = le64_to_cpu(old_info->size), size = le64_to_cpu(disk->info.size);
	bool has_other_writer = trs_disk_has_flag(disk, TRS_DISK_TWO_WRITERS);
	struct trs_event resized = {
		.name = "resized",
		.cause = size > old_size ? "grew" : "shrank",
		.size = size,
	};
	struct trs_event writer_changed = {
		.name = "writer_changed",
		.cause = has_other_writer ? "writer_joined" : "writer_left",
	};

	if (size != old_size)
		trs_disk_emit_event(disk, &resized, "from %llu to %llu bytes", old_size, size);
	/* A shared disk always has TRS_DISK_TWO_WRITERS. */
	if ((le32_to_cpu(old_info->flags ^ disk->info.flags) &
	     (TRS_DISK_TWO_WRITERS | TRS_DISK_SHARED)) == TRS_DISK_TWO_WRITERS)
		trs_disk_emit_event(disk, &writer_changed, "the export %s more than one writer",
				    has_other_writer ? "has" : "no longer has");
}

/* Emits no_path_timeout once for each time that the disk starts to fail its waiting I/O. */
void trs_disk_emit_timeout(struct trs_disk *disk)
{
	struct trs_session_disk *session_disk = &disk->session_disk;
	bool has_path = trs_session_is_live(disk->session);
	struct trs_event event = {
		.name = "no_path_timeout",
		.cause = has_path ? "export_unavailable" : "paths_down",
	};

	if (disk->state == TRS_DISK_FAILED || session_disk->dying || !trs_disk_has_timed_out(disk))
		clear_bit(TRS_DISK_TIMEOUT_REPORTED, &disk->flags);
	else if (!test_and_set_bit(TRS_DISK_TIMEOUT_REPORTED, &disk->flags))
		trs_disk_emit_event(disk, &event, "I/O fails: no_path_timeout (%d s) has expired",
				    trs_get_disk_timeout(disk->session, session_disk));
}
