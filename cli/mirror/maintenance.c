// SPDX-License-Identifier: GPL-2.0-or-later
/* Replaces a leg of a running mirror, grows it, and verifies it. The caller holds its lock. */
#include <fcntl.h>
#include <poll.h>
#include <stdio.h>
#include <stdlib.h>
#include <unistd.h>

#include "config/config.h"
#include "driver/sysfs.h"
#include "mirror/array.h"
#include "mirror/create.h"
#include "mirror/heal.h"
#include "mirror/health.h"
#include "mirror/maintenance.h"
#include "mirror/mapping.h"
#include "mirror/source.h"
#include "output/table.h"
#include "util/deadline.h"
#include "util/log.h"

constexpr int FAIL_TIMEOUT_MS = 10000;
constexpr int FAIL_POLL_MS = 20;
/* A server reports a new size within a second. */
constexpr int RESIZE_TIMEOUT_MS = 3000;
constexpr int RESIZE_POLL_MS = 200;
constexpr int VERIFY_POLL_MS = 1000;

static int require_state(const struct mirror *mirror, const char *states)
{
	struct mirror_note health = mirror_get_health(mirror);

	if (list_contains(split_string(states, " "), health.state))
		return 0;
	return log_error(EBUSY, "%s", describe_mirror_health(mirror->name, health));
}

static unsigned int get_index_mask(const struct leg *leg)
{
	return leg_is_attached(leg) ? 1 << leg_get_index(leg) : 0;
}

/* The new leg takes the index of @old_leg, or if that is unknown, one that no other leg has. */
static int make_replacement_label(struct mirror *mirror, const struct leg *old_leg, bool force,
				  struct trs_mirror_label *label)
{
	struct trs_mirror_label *current = nullptr;
	unsigned int used_mask = 0;

	for (auto leg = mirror->legs; leg->name; leg++) {
		if (leg == old_leg)
			continue;
		used_mask |= get_index_mask(leg);
		/* It and the old leg would remain a majority, with outdated labels. */
		if (!force && (!leg_is_attached(leg) || !leg_is_open(leg)))
			return log_error(EBUSY, "%s is unavailable; %s", leg->name,
					 "restore it first, or use --force if it is lost too");
		if (!current && leg_has_state(leg, "in_sync") && leg_read_label(leg, &current))
			return -EIO;
	}
	if (!current)
		return log_error(EBUSY, "%s is the only leg of mirror %s that is in sync",
				 old_leg->name, mirror->name);
	*label = *current;
	label->leg_index = __builtin_ctz(get_index_mask(old_leg) ?: ~used_mask);
	label->leg_ids[label->leg_index] = generate_label_id();
	label->in_sync_mask &= ~(1 << label->leg_index);
	label->generation = 0;
	return 0;
}

static int check_replacement(struct mirror *mirror, const struct leg *leg, bool force)
{
	struct mdp_superblock_1 *current, *own;
	int result = mirror_read_superblock(mirror, &current) ?: leg_check_size(leg, current) ?:
		     leg_check_block_size(leg, mirror_find_leg_in_state(mirror, "in_sync"));

	if (result || force)
		return result;
	/* A leg that has failed cannot be read. */
	result = leg_is_attached(leg) ? -ENOTEMPTY : leg_read_superblock(leg, &own);
	/* An interrupted replacement leaves a spare that md has never used. */
	if (!result && !(superblock_has_id(own, current->set_uuid) && !own->events))
		result = leg_check_is_blank(leg);
	if (result == -ENOTEMPTY)
		return log_error(EEXIST, "%s holds data; --force overwrites it", leg->name);
	return result;
}

static int remove_leg(struct mirror *mirror, struct leg *leg)
{
	int64_t deadline = make_deadline(FAIL_TIMEOUT_MS);
	int result = leg_is_attached(leg) ? leg_control(leg, "fail") : 0;

	for (mirror_refresh(mirror); !result && leg_has_state(leg, "in_sync");
	     mirror_refresh(mirror))
		if (!sleep_before_retry(deadline, FAIL_POLL_MS))
			return log_error(EIO, "the other legs did not record the removal of %s %s",
					 leg->name, "in time");
	if (!result && *leg->md_state)
		result = array_remove_member(mirror->name, leg->disk);
	return result ?: leg->disk ? leg_unmap(leg) : 0;
}

static struct settings replace_in_config(const struct mirror *mirror, const char *old_name,
					 const char *new_name)
{
	struct list names = {};
	struct settings config = {};

	for (auto leg = mirror->legs; leg->name; leg++)
		list_add(&names, strings_equal(leg->name, old_name) ? new_name : leg->name);
	settings_copy(&config, &mirror->config, MIRROR_OPTIONS | OPTION(UUID) | OPTION(READMIT));
	settings_replace(&config, OPT_LEG, names);
	return config;
}

/* @mirror has the new leg. After its configuration is stored, "replace NEW NEW" can finish. */
static int add_replacement(struct mirror *mirror, struct leg *leg, struct trs_mirror_label label)
{
	int result = mirror_store(mirror, config_exists(CONFIG_MIRROR, mirror->name));
	struct mdp_superblock_1 *template;

	mirror_refresh(mirror);
	result = result ?: leg_map(mirror, leg) ?: mirror_read_superblock(mirror, &template) ?:
		 leg_format_spare(leg, label.leg_index, template) ?: leg_write_label(leg, label) ?:
		 leg_control(leg, "replace") ?: leg_write_reason(mirror, leg, nullptr);
	mirror_refresh(mirror);
	if (!result && select_leg_action(mirror, leg) == ACTION_ADD)
		result = run_leg_action(mirror, leg, ACTION_ADD);
	return result;
}

int mirror_replace_leg(struct mirror *mirror, const char *old_name, const char *new_name,
		       bool force)
{
	struct leg *old_leg, *new_leg;
	struct trs_mirror_label label;
	struct mirror changed;
	int result = require_state(mirror, "healthy degraded resyncing") ?:
		     mirror_find_leg(mirror, old_name, &old_leg) ?:
		     make_replacement_label(mirror, old_leg, force, &label);

	if (result)
		return result;
	mirror_init(&changed, mirror->name, replace_in_config(mirror, old_leg->name, new_name));
	if (changed.leg_count != mirror->leg_count)
		return log_error(EEXIST, "%s is a leg of mirror %s already", new_name,
				 mirror->name);
	new_leg = &changed.legs[old_leg - mirror->legs];
	if (leg_is_attached(new_leg) && !strings_equal(new_leg->disk, old_leg->disk))
		return log_error(EEXIST, "%s is a leg of mirror %s already", new_name,
				 mirror->name);
	result = leg_map(&changed, new_leg)				     ?:
			 check_replacement(&changed, new_leg, force) ?:
			 remove_leg(mirror, old_leg);
	if (!result)
		return add_replacement(&changed, new_leg, label);
	if (new_leg->disk && !strings_equal(new_leg->disk, old_leg->disk))
		keep_first_error(&result, leg_unmap(new_leg));
	return result;
}

static uint64_t get_array_size(const struct mirror *mirror)
{
	return atoll(array_read(mirror->name, "size")) * SECTOR_SIZE;
}

/* The size that md can give the array, which it rounds to KiB. */
static uint64_t get_usable_size(const struct mirror *mirror)
{
	uint64_t usable_size = UINT64_MAX;

	for (auto leg = mirror->legs; leg->name; leg++) {
		const char *offset =
			array_read(mirror->name, format_string("md/dev-%s/offset", leg->disk));
		uint64_t size = leg_get_size(leg) - atoll(offset) * SECTOR_SIZE;

		usable_size = size < usable_size ? size : usable_size;
	}
	return usable_size - usable_size % SIZE_ALIGNMENT;
}

int mirror_grow(struct mirror *mirror)
{
	int64_t deadline = make_deadline(RESIZE_TIMEOUT_MS);
	int result = require_state(mirror, "healthy");

	if (result)
		return result;
	while (get_usable_size(mirror) <= get_array_size(mirror)) {
		if (sleep_before_retry(deadline, RESIZE_POLL_MS))
			continue;
		log_notice("mirror %s already fills its smallest leg, with %s", mirror->name,
			   format_size(get_array_size(mirror)));
		return 0;
	}
	for (auto leg = mirror->legs; leg->name; leg++)
		result = result ?: array_write_member(mirror->name, leg->disk, "size", "0");
	return result ?:
		       array_write(mirror->name, "md/component_size",
				   format_string("%ju", (uintmax_t)get_usable_size(mirror) / 1024));
}

/* md notifies sync_action when it ends. */
static void wait_until_idle(const char *name)
{
	int fd =
		open(format_string("%s/md/sync_action", get_array_dir(name)), O_RDONLY | O_CLOEXEC);
	struct pollfd request = { .fd = fd, .events = POLLPRI };
	char action[16] = "";

	if (fd < 0)
		return;
	while (pread(fd, action, sizeof(action) - 1, 0) > 0 && !skip_prefix(action, "idle"))
		poll(&request, 1, VERIFY_POLL_MS);
	close(fd);
}

/* Each change of a leg's state gives the labels a new generation. */
static int read_generation(struct mirror *mirror, uint64_t *generation)
{
	struct trs_mirror_label *label = nullptr;
	int result;

	mirror_refresh(mirror);
	result = require_state(mirror, "healthy") ?: leg_read_label(mirror->legs, &label);
	*generation = label ? label->generation : 0;
	return result;
}

/* Releases the lock, so that the service can restore a leg that fails meanwhile. */
int mirror_verify(struct mirror *mirror)
{
	uint64_t generation, final_generation;
	long long sector_count;
	int result = read_generation(mirror, &generation) ?:
		     array_write(mirror->name, "md/sync_action", "check");

	mirror_unlock();
	if (result)
		return result;
	wait_until_idle(mirror->name);
	sector_count = atoll(array_read(mirror->name, "md/mismatch_cnt"));
	result = read_generation(mirror, &final_generation);
	if (result || final_generation != generation)
		return log_error(EIO, "the verification of mirror %s was interrupted",
				 mirror->name);
	if (sector_count)
		return log_error(EUNHEALTHY, "the legs of mirror %s differ in up to %lld sectors",
				 mirror->name, sector_count);
	printf("The legs of mirror %s are equal.\n", mirror->name);
	return 0;
}
