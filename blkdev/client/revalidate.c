// SPDX-License-Identifier: GPL-2.0-or-later
/*
 * Decides what a disk asks for in an OPEN, and whether the response still describes the same disk
 * with the same data. Pure: also compiled in user space.
 */
#include <linux/errno.h>
#include <linux/kernel.h>

#include "revalidate.h"

/**
 * trs_get_error_code_name() - name an error code for sysfs and uevents
 * @error_code: the code; TRS_ERROR_NONE gives an empty string
 *
 * Context: Any.
 * Return: A constant string.
 */
const char *trs_get_error_code_name(enum trs_error_code error_code)
{
	static const char *const names[] = {
		[TRS_ERROR_NONE] = "",
		[TRS_ERROR_CACHE_LOST] = "cache_lost",
		[TRS_ERROR_WRITER_REVOKED] = "writer_revoked",
		[TRS_ERROR_IDENTITY_CHANGED] = "identity_changed",
		[TRS_ERROR_CAPACITY_REDUCED] = "capacity_reduced",
		[TRS_ERROR_DEVICE_REMOVED] = "device_removed",
		[TRS_ERROR_PROTOCOL] = "protocol_error",
		[TRS_ERROR_OPEN_REFUSED] = "open_refused",
	};

	return names[error_code];
}

bool trs_disk_is_valid_transition(enum trs_disk_state from, enum trs_disk_state to)
{
	switch (to) {
	case TRS_DISK_OPENING:
		return from == TRS_DISK_OPEN;
	case TRS_DISK_REJECTED:
		return from == TRS_DISK_OPENING || from == TRS_DISK_REJECTED;
	default:
		return true;
	}
}

static bool is_first_open(const struct trs_disk_snapshot *disk)
{
	return !disk->info->logical_block;
}

/* Sets the epoch, flags and access mode of @open. */
void trs_disk_prepare_open(const struct trs_disk_snapshot *disk, struct trs_open *open)
{
	open->epoch = disk->is_reset ? 0 : disk->info->epoch;
	open->access = disk->access;
	open->flags = 0;
	if (open->epoch) {
		open->flags = disk->has_unflushed_writes ? 0 : TRS_OPEN_ALL_FLUSHED;
	} else if (is_first_open(disk)) {
		open->flags = disk->readmit ? TRS_OPEN_READMIT : 0;
	} else if (disk->info->epoch) {
		/* A remap overrides only the failure that the disk has reported. */
		if (disk->error_code == TRS_ERROR_WRITER_REVOKED)
			open->flags = TRS_OPEN_READMIT;
		else if (disk->error_code == TRS_ERROR_CACHE_LOST)
			open->flags = TRS_OPEN_ACCEPT_LOSS;
		/* It keeps an existing grant, but starts no new migration. */
		if (open->access == TRS_ACCESS_MIGRATION)
			open->access = TRS_ACCESS_RW;
	}
}

/* Returns the mode of a disk that has asked for @access and received @info. */
enum trs_access trs_disk_get_granted_access(enum trs_access access,
					    const struct trs_disk_info *info)
{
	u32 flags = le32_to_cpu(info->flags);

	if (access == TRS_ACCESS_RO)
		return access;
	if (flags & TRS_DISK_SHARED)
		return TRS_ACCESS_SHARED;
	/* A migration ends when this host is the only writer. */
	if (access == TRS_ACCESS_MIGRATION && (flags & TRS_DISK_TWO_WRITERS))
		return access;
	return TRS_ACCESS_RW;
}

/* Whether the cache loss in @info can affect data that this host wrote or has read. */
static bool is_affected_by_loss(const struct trs_disk_snapshot *disk,
				const struct trs_disk_info *info)
{
	if (disk->has_unflushed_writes)
		return true;
	/* Without TRS_DISK_MANAGES_CACHE, cache_losses also counts stops with no unflushed data. */
	return (le32_to_cpu(info->flags) & TRS_DISK_MANAGES_CACHE) &&
	       (disk->access == TRS_ACCESS_RO ||
		(le32_to_cpu(info->flags | disk->info->flags) & TRS_DISK_TWO_WRITERS));
}

/*
 * A write-through disk needs FUA on every modification, but a server without TRS_DISK_MANAGES_CACHE
 * ignores FUA for zeroing and erasing.
 */
static bool has_gained_unsafe_cache(const struct trs_disk_snapshot *disk,
				    const struct trs_disk_info *info)
{
	u32 flags = le32_to_cpu(info->flags) & (TRS_DISK_WRITE_CACHE | TRS_DISK_MANAGES_CACHE);

	return disk->is_write_through && disk->access != TRS_ACCESS_RO &&
	       flags == TRS_DISK_WRITE_CACHE;
}

static int check_description(const struct trs_disk_snapshot *disk,
			     const struct trs_disk_info *info, struct trs_error *error)
{
	const char *error_message = trs_check_disk_info(info);
	u32 block_size = le32_to_cpu(info->logical_block);

	if (error_message)
		return trs_set_error(error, -EPROTO, "invalid disk description from the server: %s",
				     error_message);
	if (block_size > disk->max_io)
		return trs_set_error(error, -EPROTO,
				     "logical block size (%u bytes) exceeds session max_io (%u bytes)",
				     block_size, disk->max_io);
	return 0;
}

static int check_identity(const struct trs_disk_snapshot *disk, const struct trs_disk_info *info,
			  struct trs_error *error)
{
	if (!uuid_equal(&info->uuid, &disk->info->uuid))
		return trs_set_error(error, -EMEDIUMTYPE,
				     "the export is a different disk: UUID %pUb, expected %pUb",
				     &info->uuid, &disk->info->uuid);
	if (info->logical_block != disk->info->logical_block)
		return trs_set_error(error, -EMEDIUMTYPE,
				     "the export is a different disk: logical block size %u, expected %u",
				     le32_to_cpu(info->logical_block),
				     le32_to_cpu(disk->info->logical_block));
	if (has_gained_unsafe_cache(disk, info))
		return trs_set_error(error, -EMEDIUMTYPE,
				     "the export is a different disk: it has gained a write cache, so unmap it and map it again");
	return 0;
}

static int check_data(const struct trs_disk_snapshot *disk, const struct trs_disk_info *info,
		      struct trs_error *error)
{
	unsigned long long old_size = le64_to_cpu(disk->info->size), size = le64_to_cpu(info->size);

	if (size < old_size)
		return trs_set_error(error, -ERANGE, "the export shrank from %llu to %llu bytes",
				     old_size, size);
	if (info->cache_losses != disk->info->cache_losses && is_affected_by_loss(disk, info))
		return trs_set_error(error, -EIO,
				     "the server may have lost acknowledged writes: it crashed, dropped the session or failed a flush");
	return 0;
}

static int revalidate_disk(const struct trs_disk_snapshot *disk, const struct trs_disk_info *info,
			   struct trs_error *error)
{
	int err = check_description(disk, info, error);

	if (err || is_first_open(disk))
		return err;
	return check_identity(disk, info, error) ?:
	       disk->is_reset ? 0 : check_data(disk, info, error);
}

/* Errors that end once the export is back or the administrator allows this host. */
static bool is_retryable_error(int err)
{
	return err == -ENOENT || err == -EACCES || err == -ENOMEM || err == -EUSERS ||
	       err == -ENOSPC || err == -EIO || err == -ETIMEDOUT || err == -ECANCELED;
}

static enum trs_error_code get_error_code(int err)
{
	switch (err) {
	case -EIO:
		return TRS_ERROR_CACHE_LOST;
	case -EPERM:
		return TRS_ERROR_WRITER_REVOKED;
	case -EMEDIUMTYPE:
		return TRS_ERROR_IDENTITY_CHANGED;
	case -ERANGE:
		return TRS_ERROR_CAPACITY_REDUCED;
	case -ENODEV:
		return TRS_ERROR_DEVICE_REMOVED;
	case -EPROTO:
		return TRS_ERROR_PROTOCOL;
	default:
		return TRS_ERROR_OPEN_REFUSED;
	}
}

/* For an OPEN, or a successful QUERY or SET_ACCESS. Sets @error unless the result is 0. */
struct trs_disk_decision trs_disk_decide(const struct trs_disk_snapshot *disk, int status,
					 const struct trs_admin_response *response,
					 struct trs_error *error)
{
	int err = status ? trs_set_error(error, status, "%s", response->error_message) :
			   revalidate_disk(disk, &response->disk, error);

	if (!err)
		return (struct trs_disk_decision) { .state = TRS_DISK_OPEN };
	/* Only a revoke replaces the cause, so that the next remap can override it. */
	if (disk->state == TRS_DISK_FAILED && err != -EPERM)
		return (struct trs_disk_decision) { TRS_DISK_FAILED, disk->error_code, err, true };
	if (is_retryable_error(status))
		return (struct trs_disk_decision) { .state = TRS_DISK_REJECTED, .result = err };
	return (struct trs_disk_decision) {
		.state = TRS_DISK_FAILED,
		.error_code = get_error_code(err),
		.result = err,
	};
}
