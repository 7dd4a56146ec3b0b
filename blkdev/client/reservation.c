// SPDX-License-Identifier: GPL-2.0-or-later
/* The block layer's pr_ops. */
#include <linux/random.h>

#include "../../compat/pr.h"
#include "handle_command.h"
#include "reservation.h"

/* Converts the status of a command to that of the sd driver, and logs a failure's cause. */
static int convert_status(struct trs_disk *disk, int status)
{
	const char *message = disk->handle_command.admin_cmd.payload.response.error_message;

	if (!status || status == -EINTR)
		return status;
	if (status == -EBADE)
		return PR_STS_RESERVATION_CONFLICT;
	if (status == -EOPNOTSUPP)
		message = "the server lacks persistent reservations: it is RNBD or an older trs";
	pr_warn_ratelimited("%s: a reservation command failed: %s\n", disk->gendisk->disk_name,
			    *message ? message : "the disk fails all I/O; the result is unknown");
	if (status != -EIO)
		return status;
	return trs_session_is_live(disk->session) ? PR_STS_IOERR : PR_STS_PATH_FAILED;
}

/* @report is NULL, or receives a valid response. Returns the result for the block layer. */
static int run_command(struct block_device *bdev, const struct trs_reservation_request *request,
		       struct trs_reservation_report *report)
{
	struct trs_disk *disk = trs_disk_get_from_bdev(bdev);
	int result;

	if (!disk)
		return -ENODEV;
	result = mutex_lock_killable(&disk->handle_command.lock);
	if (result)
		goto release;
	result = trs_disk_run_handle_command(disk, TRS_RESERVATION, request, sizeof(*request));
	result = convert_status(disk, result);
	if (!result && report) {
		*report = disk->handle_command.admin_cmd.payload.response.reservation;
		result = trs_check_reservation_report(report) ? -EPROTO : 0;
	}
	mutex_unlock(&disk->handle_command.lock);
release:
	trs_disk_put(disk);
	return result;
}

static int change_reservation(struct block_device *bdev, enum trs_reservation_action action,
			      u64 key, u64 action_key, u32 type)
{
	struct trs_reservation_request request = {
		.command_id = cpu_to_le64(get_random_u64() | 1),
		.key = cpu_to_le64(key),
		.action_key = cpu_to_le64(action_key),
		.type = cpu_to_le32(type),
		.action = action,
	};

	return run_command(bdev, &request, NULL);
}

static int register_key(struct block_device *bdev, u64 old_key, u64 new_key, u32 flags)
{
	if (flags & ~PR_FL_IGNORE_KEY)
		return -EOPNOTSUPP;
	return change_reservation(bdev, flags ? TRS_RESERVATION_REGISTER_IGNORE_KEY :
						TRS_RESERVATION_REGISTER, old_key, new_key, 0);
}

static int acquire_reservation(struct block_device *bdev, u64 key, enum pr_type type, u32 flags)
{
	if (flags)
		return -EOPNOTSUPP;
	return change_reservation(bdev, TRS_RESERVATION_RESERVE, key, 0, type);
}

static int release_reservation(struct block_device *bdev, u64 key, enum pr_type type)
{
	return change_reservation(bdev, TRS_RESERVATION_RELEASE, key, 0, type);
}

static int preempt_key(struct block_device *bdev, u64 key, u64 victim_key, enum pr_type type,
		       bool abort)
{
	return change_reservation(bdev, abort ? TRS_RESERVATION_PREEMPT_ABORT :
						TRS_RESERVATION_PREEMPT, key, victim_key, type);
}

static int clear_reservation(struct block_device *bdev, u64 key)
{
	return change_reservation(bdev, TRS_RESERVATION_CLEAR, key, 0, 0);
}

#ifdef TRS_HAVE_PR_READ_KEYS
static int read_report(struct block_device *bdev, u8 first_key_index,
		       struct trs_reservation_report *report)
{
	struct trs_reservation_request request = {
		.action = TRS_RESERVATION_READ,
		.first_key_index = first_key_index,
	};

	return run_command(bdev, &request, report);
}

/* Starts again if the keys change between two reports. */
static int read_keys(struct block_device *bdev, struct pr_keys *keys)
{
	struct trs_reservation_report report;
	u32 index, read_count = 0, limit;
	__le32 generation = 0;

	do {
		int result = read_report(bdev, read_count, &report);

		if (result)
			return result;
		limit = min_t(u32, keys->num_keys, report.key_count);
		if (read_count && report.generation != generation) {
			read_count = 0;
			continue;
		}
		generation = report.generation;
		for (index = 0; index < TRS_KEYS_PER_REPORT && read_count < limit; index++)
			keys->keys[read_count++] = le64_to_cpu(report.keys[index]);
	} while (read_count < limit);
	keys->generation = le32_to_cpu(report.generation);
	keys->num_keys = report.key_count;
	return 0;
}

static int read_reservation(struct block_device *bdev, struct pr_held_reservation *reservation)
{
	struct trs_reservation_report report;
	int result = read_report(bdev, 0, &report);

	if (result)
		return result;
	reservation->key = le64_to_cpu(report.holder_key);
	reservation->generation = le32_to_cpu(report.generation);
	reservation->type = report.type;
	return 0;
}
#endif

const struct pr_ops trs_pr_ops = {
	.pr_register = register_key,
	.pr_reserve = acquire_reservation,
	.pr_release = release_reservation,
	.pr_preempt = preempt_key,
	.pr_clear = clear_reservation,
#ifdef TRS_HAVE_PR_READ_KEYS
	.pr_read_keys = read_keys,
	.pr_read_reservation = read_reservation,
#endif
};
