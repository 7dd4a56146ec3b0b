// SPDX-License-Identifier: GPL-2.0-or-later
/* An export's storage, on any backend: opening it, describing it, and following its changes. */
#include <linux/namei.h>

#include "../../multipath/server/lock.h"
#include "block.h"
#include "claim.h"
#include "device.h"
#include "events.h"
#include "file.h"
#include "handle.h"
#include "state.h"

static bool is_regular_file(const char *name)
{
	struct path path;
	bool is_regular;

	if (kern_path(name, LOOKUP_FOLLOW, &path))
		return false;
	is_regular = d_is_reg(path.dentry);
	path_put(&path);
	return is_regular;
}

int trs_device_open(struct trs_export *export, struct trs_error *error)
{
	int err;

	export->backend = is_regular_file(export->device) ? &trs_file_backend : &trs_block_backend;
	err = export->backend->open(export, error);
	if (!err)
		export->backend->read_info(export, &export->device_info);
	return err;
}

/* Requires that no write is running; reads may be. A failure changes nothing. */
int trs_device_set_writable(struct trs_export *export, bool is_writable, struct trs_error *error)
{
	int err;

	lockdep_assert_held(&export->writers_lock);
	err = (is_writable ? trs_claim_for_writing(export, error) : 0) ?:
	      export->backend->set_writable(export, is_writable, error);
	if (err ? export->read_only : !is_writable)
		trs_claim_end_writing(export);
	return err;
}

void trs_device_close(struct trs_export *export)
{
	if (export->backend)
		export->backend->close(export);
	trs_claim_release(export);
}

void trs_export_describe(const struct trs_handle *handle, struct trs_disk_info *info)
{
	struct trs_export *export = handle->export;
	u32 flags = le32_to_cpu(export->device_info.flags) | TRS_DISK_MANAGES_CACHE;

	trs_assert_config_locked();
	if (!handle->writable)
		flags &= ~TRS_DISK_READ_ONLY;
	if (export->metadata.nr_writers > 1)
		flags |= TRS_DISK_TWO_WRITERS;
	if (handle->writable && trs_metadata_has_shared_writers(&export->metadata))
		flags |= TRS_DISK_TWO_WRITERS | TRS_DISK_SHARED;
	if (trs_export_has_data_loss(export))
		flags |= TRS_DISK_DATA_LOSS;
	*info = export->device_info;
	info->uuid = export->uuid;
	info->epoch = handle->epoch;
	info->cache_losses = export->cache_losses;
	info->clean_stops = export->metadata.clean_stops;
	info->flags = cpu_to_le32(flags | handle->reservation_flags);
}

static void log_changes(const struct trs_export *export, const struct trs_disk_info *info)
{
	const struct trs_disk_info *previous = &export->device_info;
	u64 previous_size = le64_to_cpu(previous->size), size = le64_to_cpu(info->size);

	trs_export_emit_resized(export, previous_size, size);
	if (size != previous_size)
		pr_info("export %s %s from %llu to %llu bytes\n", export->name,
			size > previous_size ? "grew" : "shrank", previous_size, size);
	if (info->logical_block != previous->logical_block)
		pr_warn("export %s: the logical block size changed from %u to %u bytes\n",
			export->name, le32_to_cpu(previous->logical_block),
			le32_to_cpu(info->logical_block));
	if (le32_to_cpu(info->flags ^ previous->flags) & TRS_DISK_READ_ONLY)
		pr_warn("export %s: its device became %s\n", export->name,
			trs_export_device_is_read_only(export) ? "writable" : "read-only");
}

void trs_device_rescan(struct trs_export *export)
{
	struct trs_disk_info info;

	trs_assert_config_locked();
	if (export->state != TRS_EXPORT_LIVE)
		return;
	if (!export->backend->read_info(export, &info)) {
		pr_err("export %s: its device was removed\n", export->name);
		trs_export_set_state(export, TRS_EXPORT_NO_DEVICE);
		trs_export_emit_failure(export, "device_removed", "it was removed");
		trs_handles_end_export(export);
		return;
	}
	if (!memcmp(&info, &export->device_info, sizeof(info)))
		return;
	log_changes(export, &info);
	/* Ending the handles also stops RNBD clients, which receive no async events. */
	if (info.logical_block != export->device_info.logical_block)
		trs_handles_end_export(export);
	export->device_info = info;
	trs_handles_notify(export);
}
