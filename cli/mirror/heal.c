// SPDX-License-Identifier: GPL-2.0-or-later
/* Returns a leg to its running mirror. Each step follows from the state of the driver and of md. */
#include <endian.h>

#include "driver/disk.h"
#include "driver/sysfs.h"
#include "mirror/array.h"
#include "mirror/heal.h"
#include "mirror/mapping.h"
#include "mirror/source.h"
#include "util/log.h"

static bool has_md_flag(const struct leg *leg, const char *flag)
{
	return list_contains(split_string(leg->md_state, ","), flag);
}

/* md rebuilds the legs that it had when it began, and a spare that waits needs a full copy. */
static bool can_add_leg(const struct mirror *mirror, const struct leg *leg)
{
	return leg_is_open(leg) && strings_equal(mirror->driver_state, "running") &&
	       !array_is_syncing(mirror->name);
}

enum leg_action select_leg_action(const struct mirror *mirror, const struct leg *leg)
{
	bool is_md_in_sync = has_md_flag(leg, "in_sync"), is_member = *leg->md_state;

	if (leg_has_state(leg, "in_sync")) {
		if (!is_md_in_sync)
			return ACTION_FAIL;
		return leg_has_data_loss(leg) && leg_is_open(leg) ? ACTION_ACKNOWLEDGE :
								    ACTION_NONE;
	}
	if (leg_has_state(leg, "rebuilding") && is_member) {
		if (has_md_flag(leg, "faulty"))
			return ACTION_FAIL;
		return is_md_in_sync ? ACTION_PROMOTE : ACTION_NONE;
	}
	if (is_member)
		return ACTION_REMOVE;
	if (!leg_is_attached(leg) || *get_disk_error_code(leg->disk))
		return ACTION_ATTACH;
	return can_add_leg(mirror, leg) ? ACTION_ADD : ACTION_NONE;
}

static int report_foreign_leg(const struct mirror *mirror, const struct leg *leg, int error,
			      const char *message)
{
	return log_error(error, "%s; to overwrite it, run trsctl mirror replace %s %s %s --force",
			 message, mirror->name, leg->name, leg->name);
}

static int attach_leg(struct mirror *mirror, struct leg *leg)
{
	int result = leg_map(mirror, leg);
	const char *message;

	if (result)
		return result;
	result = try_write_attribute(get_leg_dir(leg->disk), "control", "attach", &message);
	if (result == -EMEDIUMTYPE || result == -EUCLEAN)
		return report_foreign_leg(mirror, leg, -result, message);
	return result ? log_error(-result, "%s", message) : 0;
}

/* Reads that of a leg that is in sync. */
int mirror_read_superblock(struct mirror *mirror, struct mdp_superblock_1 **superblock)
{
	const struct leg *leg = mirror_find_leg_in_state(mirror, "in_sync");
	int result;

	if (!leg)
		return log_error(EIO, "mirror %s has no leg that is in sync", mirror->name);
	result = leg_read_superblock(leg, superblock);
	if (!result && !*superblock)
		return log_error(EIO, "%s has no md superblock", leg->name);
	return result;
}

int leg_check_size(const struct leg *leg, const struct mdp_superblock_1 *superblock)
{
	uint64_t size =
		(le64toh(superblock->data_offset) + le64toh(superblock->size)) * SECTOR_SIZE;

	if (leg_get_size(leg) >= size)
		return 0;
	return log_error(ENOSPC, "%s has %ju bytes, but the mirror needs %ju", leg->name,
			 (uintmax_t)leg_get_size(leg), (uintmax_t)size);
}

/* The label is on the server, so the export may have another disk or other contents by now. */
static int check_is_unused(const struct mirror *mirror, const struct leg *leg)
{
	int result = leg_check_is_blank(leg);

	if (result != -ENOTEMPTY)
		return result;
	return report_foreign_leg(mirror, leg, EEXIST, "it holds other data");
}

/*
 * md's bitmap covers the writes that the leg missed, but not those that its server lost. The
 * export's data_loss is cleared only after the full copy.
 */
static int add_leg(struct mirror *mirror, const struct leg *leg)
{
	bool may_have_lost_data =
		is_attribute_set(get_leg_dir(leg->disk), "io_error") || leg_has_data_loss(leg);
	struct mdp_superblock_1 *current, *own;
	int result = (leg_has_state(leg, "failed") ? leg_control(leg, "rebuild") : 0) ?:
		     leg_read_superblock(leg, &own) ?: mirror_read_superblock(mirror, &current) ?:
		     leg_check_size(leg, current);

	if (!result && !superblock_has_id(own, current->set_uuid))
		result = check_is_unused(mirror, leg) ?:
			 leg_format_spare(leg, leg_get_index(leg), current);
	else if (!result && (may_have_lost_data || own->size != current->size))
		result = leg_format_spare(leg, leg_get_index(leg), current);
	result = result ?: array_add_member(mirror->name, leg->disk);
	if (result)
		keep_first_error(&result, leg_control(leg, "fail"));
	return result;
}

/*
 * md marks a member in_sync and writes the superblocks under one lock, which any change of its
 * state waits for. A label thus never names a leg whose superblock is incomplete.
 */
static int promote_leg(const struct mirror *mirror, const struct leg *leg)
{
	return array_write_member(mirror->name, leg->disk, "state", "-write_error") ?:
	       leg_control(leg, "promote");
}

int run_leg_action(struct mirror *mirror, struct leg *leg, enum leg_action action)
{
	switch (action) {
	case ACTION_REMOVE:
		return array_remove_member(mirror->name, leg->disk);
	case ACTION_ATTACH:
		return attach_leg(mirror, leg);
	case ACTION_ADD:
		return add_leg(mirror, leg);
	case ACTION_PROMOTE:
		return promote_leg(mirror, leg);
	case ACTION_FAIL:
		return leg_control(leg, "fail");
	case ACTION_ACKNOWLEDGE:
		return leg_control(leg, "acknowledge");
	case ACTION_NONE:
		break;
	}
	return 0;
}
