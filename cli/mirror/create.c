// SPDX-License-Identifier: GPL-2.0-or-later
/*
 * Writes the metadata of a new mirror, or adds labels to an md array. An interrupted command can
 * be repeated: a label of generation 0 marks a leg whose contents may be overwritten.
 */
#include <endian.h>
#include <limits.h>
#include <sys/param.h>
#include <time.h>

#include "mirror/create.h"
#include "mirror/mapping.h"
#include "mirror/metadata.h"
#include "mirror/source.h"
#include "util/log.h"

constexpr uint64_t MIN_LEG_SIZE = 2 * DATA_OFFSET;
/* Epoch 0: the mirror has never been started. */
constexpr uint64_t FIRST_GENERATION = 1;

struct leg_contents {
	struct trs_mirror_label *label;		/* NULL unless it has this mirror's name */
	struct mdp_superblock_1 *superblock;
	const char *other_mirror;
};

static struct trs_mirror_label make_label(const struct mirror *mirror, unsigned int in_sync_mask)
{
	struct trs_mirror_label label = {
		.leg_count = mirror->leg_count,
		.in_sync_mask = in_sync_mask,
		.mirror_id = generate_label_id(),
		.history_id = generate_label_id(),
	};

	for (size_t i = 0; i < mirror->leg_count; i++)
		label.leg_ids[i] = generate_label_id();
	memcpy(label.name, mirror->name, strlen(mirror->name));
	return label;
}

static int write_labels(const struct mirror *mirror, unsigned int mask,
			struct trs_mirror_label label, uint64_t generation)
{
	int result = 0;

	label.generation = htole64(generation);
	for (label.leg_index = 0; label.leg_index < mirror->leg_count && !result; label.leg_index++)
		if (mask >> label.leg_index & 1)
			result = leg_write_label(&mirror->legs[label.leg_index], label);
	return result;
}

/* md would change the array's block size when such a leg joins. */
int leg_check_block_size(const struct leg *leg, const struct leg *other)
{
	if (leg_get_block_size(leg) == leg_get_block_size(other))
		return 0;
	return log_error(EMEDIUMTYPE, "%s has a logical block size of %u bytes, but %s has %u",
			 leg->name, leg_get_block_size(leg), other->name,
			 leg_get_block_size(other));
}

static int check_may_overwrite(const struct leg *leg, const struct leg_contents *contents,
			       const struct create_request *request)
{
	int result;

	if (request->may_overwrite || (contents->label && !contents->label->generation))
		return 0;
	if (contents->other_mirror)
		return log_error(EEXIST, "%s is a leg of mirror %s; --force overwrites it",
				 leg->name, contents->other_mirror);
	result = leg_check_is_blank(leg);
	if (result != -ENOTEMPTY)
		return result;
	return log_error(EEXIST, "%s holds data; %s--force overwrites it", leg->name,
			 request->source ? "" : format_string("--source %s keeps it, and ",
							      leg->name));
}

/* The source becomes a leg too, so it needs room for the metadata beside its data. */
static int get_source_size(const struct create_request *request, uint64_t array_size,
			   uint64_t *data_size)
{
	const char *name = request->source->name;
	uint64_t detected_size;
	int result = leg_get_data_size(request->source, &detected_size);

	if (result)
		return result;
	if (request->data_size && request->data_size < detected_size)
		return log_error(EINVAL, "--size is %ju bytes, but the data on %s has %ju",
				 (uintmax_t)request->data_size, name, (uintmax_t)detected_size);
	*data_size = request->data_size ?: detected_size;
	if (!*data_size)
		return log_error(EINVAL, "%s has no ext4, XFS or GPT, so give the size of %s", name,
				 "its data with --size; each leg must be 1 MiB larger");
	if (*data_size > array_size)
		return log_error(ENOSPC, "the data on %s has %ju bytes, so %s to at least %ju",
				 name, (uintmax_t)*data_size, "grow the export of each leg",
				 (uintmax_t)(roundup(*data_size, SIZE_ALIGNMENT) + DATA_OFFSET));
	*data_size = roundup(*data_size, SIZE_ALIGNMENT);
	return 0;
}

static int format_members(const struct mirror *mirror, unsigned int mask,
			  struct trs_mirror_label label, uint64_t array_size, time_t creation_time)
{
	int result = 0;

	for (label.leg_index = 0; label.leg_index < mirror->leg_count && !result; label.leg_index++)
		if (mask >> label.leg_index & 1)
			result = leg_format_member(&mirror->legs[label.leg_index], &label,
						   array_size, creation_time);
	return result;
}

/*
 * The data of a source must move to make room for the metadata. It is copied to one other leg, and
 * the source is not modified until that leg is complete. md then copies it to the rest.
 */
static int format_legs(const struct mirror *mirror, const struct create_request *request,
		       uint64_t array_size, uint64_t data_size)
{
	unsigned int source_mask = request->source ? 1 << (request->source - mirror->legs) : 0;
	unsigned int target_mask = ((1 << mirror->leg_count) - 1) & ~source_mask;
	int first_target = __builtin_ctz(target_mask);
	struct trs_mirror_label label = make_label(mirror, 0);
	int result = write_labels(mirror, UINT_MAX, label, 0);
	time_t now = time(nullptr);

	if (!result && request->source)
		result = format_members(mirror, target_mask, label, array_size, now) ?:
			 leg_import_data(request->source, &mirror->legs[first_target], data_size);
	label.in_sync_mask = request->source ? 1U << first_target : target_mask;
	return result ?: format_members(mirror, target_mask, label, array_size, now) ?:
	       write_labels(mirror, target_mask, label, FIRST_GENERATION) ?:
	       format_members(mirror, source_mask, label, array_size, now);
}

static int create_array(const struct mirror *mirror, const struct leg_contents *contents,
			const struct create_request *request)
{
	uint64_t array_size = UINT64_MAX, data_size = 0;
	int result = 0;

	for (size_t i = 0; i < mirror->leg_count && !result; i++) {
		const struct leg *leg = &mirror->legs[i];

		array_size = MIN(array_size, leg_get_size(leg) - DATA_OFFSET);
		if (leg != request->source)
			result = check_may_overwrite(leg, &contents[i], request);
	}
	array_size -= array_size % SIZE_ALIGNMENT;
	if (!result && request->source)
		result = get_source_size(request, array_size, &data_size);
	return result ?: format_legs(mirror, request, array_size, data_size);
}

static int check_adoptable(const struct mirror *mirror, const struct leg *leg,
			   const struct mdp_superblock_1 *superblock)
{
	if (le32toh(superblock->level) != 1 || le32toh(superblock->raid_disks) != mirror->leg_count)
		return log_error(EMEDIUMTYPE, "%s is in an md array of level %d with %u %s %zu",
				 leg->name, (int)le32toh(superblock->level),
				 le32toh(superblock->raid_disks), "members; expected level 1 with",
				 mirror->leg_count);
	if (le32toh(superblock->feature_map) != MD_FEATURE_BITMAP_OFFSET)
		return log_error(EMEDIUMTYPE, "the md superblock of %s has feature_map %#x; %s",
				 leg->name, le32toh(superblock->feature_map),
				 "expected an internal bitmap, and no bad blocks or reshape");
	return 0;
}

/* Fails if a member may have continued without the newest one. */
static int find_newest_member(const struct mirror *mirror, const struct leg_contents *contents,
			      size_t *newest)
{
	for (size_t i = 0; i < mirror->leg_count; i++)
		if (le64toh(contents[i].superblock->events) >
		    le64toh(contents[*newest].superblock->events))
			*newest = i;
	for (size_t i = 0; i < mirror->leg_count; i++)
		if (superblock_is_in_sync(contents[i].superblock) &&
		    !superblock_lists_member(contents[i].superblock, contents[*newest].superblock))
			return log_error(EEXIST, "%s and %s may have been written separately; %s",
					 mirror->legs[i].name, mirror->legs[*newest].name,
					 "select the one to keep with --source");
	return 0;
}

static bool is_current_member(const struct mdp_superblock_1 *superblock,
			      const struct mdp_superblock_1 *newest)
{
	return superblock_has_id(superblock, newest->set_uuid) &&
	       superblock->events == newest->events && superblock->utime == newest->utime &&
	       superblock->feature_map == newest->feature_map &&
	       superblock_lists_member(newest, superblock);
}

/* With a bad block log, md would acknowledge a failed write without setting its bit. */
static int disable_bad_block_log(const struct leg *leg, struct mdp_superblock_1 *superblock)
{
	superblock->bblog_offset = 0;
	superblock->bblog_size = 0;
	return leg_write_superblock(leg, superblock);
}

/* A member that is not current gets a full copy, since it may have lost cached writes. */
static int adopt_array(const struct mirror *mirror, const struct leg_contents *contents,
		       const struct create_request *request)
{
	size_t source = request->source ? request->source - mirror->legs : 0;
	int result = request->source ? 0 : find_newest_member(mirror, contents, &source);
	struct mdp_superblock_1 *newest = contents[source].superblock;
	struct trs_mirror_label label = make_label(mirror, 0);

	result = result ?: check_adoptable(mirror, &mirror->legs[source], newest);
	if (!result && !superblock_is_in_sync(newest))
		return log_error(EMEDIUMTYPE, "%s is a spare of its md array",
				 mirror->legs[source].name);
	for (size_t i = 0; i < mirror->leg_count && !result; i++)
		if (!superblock_has_id(contents[i].superblock, newest->set_uuid))
			result = check_may_overwrite(&mirror->legs[i], &contents[i], request);
	for (size_t i = 0; i < mirror->leg_count && !result; i++) {
		struct mdp_superblock_1 *superblock = contents[i].superblock;

		if (is_current_member(superblock, newest)) {
			label.in_sync_mask |= 1 << i;
			result = disable_bad_block_log(&mirror->legs[i], superblock);
		} else {
			struct mdp_superblock_1 *template;

			result = leg_read_superblock(&mirror->legs[source], &template) ?:
				 leg_format_spare(&mirror->legs[i], i, template ?: newest);
		}
	}
	memcpy(&label.mirror_id, newest->set_uuid, sizeof(label.mirror_id));
	return result ?: write_labels(mirror, UINT_MAX, label, FIRST_GENERATION);
}

static int read_contents(const struct mirror *mirror, const struct leg *leg,
			 struct leg_contents *contents)
{
	int result;

	if (leg_get_size(leg) < MIN_LEG_SIZE)
		return log_error(ENOSPC, "%s has %ju bytes (minimum %ju)", leg->name,
				 (uintmax_t)leg_get_size(leg), (uintmax_t)MIN_LEG_SIZE);
	result = leg_read_label(leg, &contents->label) ?:
		 leg_read_superblock(leg, &contents->superblock);
	/* A label outlives the contents that it described. */
	if (contents->label &&
	    !superblock_has_id(contents->superblock, &contents->label->mirror_id))
		contents->label = nullptr;
	if (contents->label && !strings_equal(contents->label->name, mirror->name)) {
		contents->other_mirror = contents->label->name;
		contents->label = nullptr;
		contents->superblock = nullptr;
	}
	return result;
}

static bool are_members_of_one_array(const struct mirror *mirror,
				     const struct leg_contents *contents)
{
	for (size_t i = 0; i < mirror->leg_count; i++)
		if (!contents[0].superblock ||
		    !superblock_has_id(contents[i].superblock, contents[0].superblock->set_uuid))
			return false;
	return true;
}

static bool has_all_labels(const struct mirror *mirror, const struct leg_contents *contents)
{
	for (size_t i = 0; i < mirror->leg_count; i++)
		if (!contents[i].label)
			return false;
	return true;
}

static uint64_t get_newest_generation(const struct leg_contents *contents)
{
	uint64_t generation = 0;

	for (size_t i = 0; i < TRS_MIRROR_MAX_LEGS; i++)
		if (contents[i].label)
			generation = MAX(generation, le64toh(contents[i].label->generation));
	return generation;
}

/* Leaves the legs mapped. Changes nothing if they hold this mirror already. */
int mirror_create(struct mirror *mirror, const struct create_request *request)
{
	struct leg_contents contents[TRS_MIRROR_MAX_LEGS] = {};
	int results[TRS_MIRROR_MAX_LEGS], result = 0;
	bool is_adoption;

	mirror_map_legs(mirror, results);
	for (size_t i = 0; i < mirror->leg_count && !result; i++)
		result = results[i] ? 0 : read_contents(mirror, &mirror->legs[i], &contents[i]);
	if (result || get_newest_generation(contents) > FIRST_GENERATION)
		return result;
	for (size_t i = 0; i < mirror->leg_count; i++) {
		const struct leg *leg = &mirror->legs[i];

		if (results[i])
			keep_first_error(&result, log_error(-results[i], "%s: %s", leg->name,
							    leg_read_reason(mirror, leg)));
	}
	for (size_t i = 1; i < mirror->leg_count && !result; i++)
		result = leg_check_block_size(&mirror->legs[i], mirror->legs);
	if (result)
		return result;
	if (has_all_labels(mirror, contents) && get_newest_generation(contents))
		return 0;
	is_adoption = request->source ? !!contents[request->source - mirror->legs].superblock :
					are_members_of_one_array(mirror, contents);
	if (is_adoption)
		return adopt_array(mirror, contents, request);
	return get_newest_generation(contents) ? 0 : create_array(mirror, contents, request);
}
