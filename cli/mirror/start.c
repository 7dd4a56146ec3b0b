// SPDX-License-Identifier: GPL-2.0-or-later
/* Starts and stops a mirror. The caller holds its exclusive lock. */
#include <endian.h>
#include <stdlib.h>
#include <sys/syscall.h>
#include <unistd.h>

#include "config/runtime.h"
#include "driver/sysfs.h"
#include "driver/uevent.h"
#include "mirror/array.h"
#include "mirror/mapping.h"
#include "mirror/metadata.h"
#include "mirror/start.h"
#include "util/log.h"
#include "util/process.h"

/* Longer than array_stop() retries, and than a leg takes to fail. */
constexpr int STOP_TIMEOUT_MS = 8000;

#define DIVERGED_FORMAT \
	"its legs have diverged since a forced start; " \
	"select the one to keep with trsctl mirror start %s --force --source LEG"
#define STALE_FORMAT \
	"%s %s the latest writes, so it waits for %s (%s); " \
	"to accept their loss, run trsctl mirror start %s --force"

/* Whether the running array fails its I/O, and needs a restart. */
bool mirror_has_failed(const struct mirror *mirror)
{
	return !*mirror->driver_state || strings_equal(mirror->driver_state, "stopped") ||
	       strings_equal(array_read(mirror->name, "md/array_state"), "broken");
}

void mirror_abort(const struct mirror *mirror)
{
	for (auto leg = mirror->legs; leg->name; leg++)
		if (leg_is_attached(leg) && !leg_control(leg, "abort"))
			return;
}

/* Once the array is closed, only md's last superblock writes can be waiting, so fail those. */
static int stop_array(const struct mirror *mirror)
{
	struct child *children = nullptr;
	pid_t pid = fork_child(&children, format_string("stopping %s", mirror->name));
	int fd;

	if (!pid)
		exit(-array_stop(mirror->name));
	if (pid < 0)
		return pid;
	fd = syscall(SYS_pidfd_open, pid, 0);
	if (fd >= 0) {
		if (!wait_until_readable(fd, make_deadline(STOP_TIMEOUT_MS)))
			mirror_abort(mirror);
		close(fd);
	}
	return wait_for_children(&children, NO_DEADLINE);
}

int mirror_stop(struct mirror *mirror)
{
	return stop_array(mirror) ?: mirror_unmap_legs(mirror) ?:
	       runtime_write(RUNTIME_HOST_MIRROR, get_array_disk(mirror->name), nullptr);
}

static int read_candidate(struct mirror *mirror, const struct leg *leg, struct candidate *candidate)
{
	const char *mirror_id = settings_get(&mirror->config, OPT_UUID);
	struct mdp_superblock_1 *superblock;
	struct trs_mirror_label *label;
	int result = leg_read_label(leg, &label) ?: leg_read_superblock(leg, &superblock);

	if (result)
		return result;
	if (!label)
		return log_error(EMEDIUMTYPE, "it has no mirror label");
	if (!strings_equal(label->name, mirror->name) ||
	    (mirror_id && !strings_equal(mirror_id, format_label_id(&label->mirror_id))))
		return log_error(EMEDIUMTYPE, "it belongs to mirror %s with UUID %s", label->name,
				 format_label_id(&label->mirror_id));
	if (label->leg_count != mirror->leg_count)
		return log_error(EMEDIUMTYPE, "its label has %u legs, but %zu are configured",
				 label->leg_count, mirror->leg_count);
	*candidate = (struct candidate){ true, *label, .has_data_loss = leg_has_data_loss(leg) };
	/* Without its data, a leg still has a vote. */
	if (superblock_has_id(superblock, &label->mirror_id)) {
		candidate->is_md_in_sync = superblock_is_in_sync(superblock);
		candidate->is_md_clean = superblock_is_clean(superblock);
		candidate->md_events = le64toh(superblock->events);
	}
	return 0;
}

/* Stores the result for each leg in @results, and its cause with leg_write_reason(). */
static void read_candidates(struct mirror *mirror, struct candidate *candidates, int *results)
{
	mirror_map_legs(mirror, results);
	for (size_t i = 0; i < mirror->leg_count; i++) {
		struct list messages = {}, *previous;

		if (results[i] || !mirror->legs[i].disk)
			continue;
		previous = log_redirect(&messages);
		results[i] = read_candidate(mirror, &mirror->legs[i], &candidates[i]);
		log_redirect(previous);
		if (results[i])
			leg_write_reason(mirror, &mirror->legs[i], messages.item[0]);
	}
}

static const char *list_leg_reasons(const struct mirror *mirror)
{
	struct list reasons = {};

	for (auto leg = mirror->legs; leg->name; leg++)
		if (*leg_read_reason(mirror, leg))
			list_add(&reasons,
				 format_string("%s: %s", leg->name, leg_read_reason(mirror, leg)));
	return join_strings(reasons, ". ");
}

static const char *list_leg_names(const struct mirror *mirror, unsigned int mask)
{
	struct list names = {};

	for (size_t i = 0; i < mirror->leg_count; i++)
		if (mask >> i & 1)
			list_add(&names, mirror->legs[i].name);
	return join_strings(names, " and ");
}

static int report_wait(const struct mirror *mirror, int error, const char *state,
		       const char *reason)
{
	mirror_write_note(mirror->name, state, reason);
	return log_error(error, "mirror %s cannot start: %s", mirror->name, reason);
}

static int report_lost_election(const struct mirror *mirror, const struct election *election,
				int error)
{
	const char *reasons = list_leg_reasons(mirror);

	if (election->result == ELECTION_DIVERGED)
		return report_wait(mirror, EEXIST, "stale",
				   format_string(DIVERGED_FORMAT, mirror->name));
	if (!election->member_mask)
		return report_wait(mirror, error, "blocked", reasons);
	return report_wait(mirror, error, "stale",
			   format_string(STALE_FORMAT,
					 list_leg_names(mirror, election->member_mask),
					 election->result == ELECTION_STALE ? "lacks" : "may lack",
					 list_leg_names(mirror, ~election->member_mask), reasons,
					 mirror->name));
}

/*
 * As with a map, the service does not retry while another host has the mirror: it would take the
 * legs as soon as that host rebooted.
 */
static int handle_lost_election(struct mirror *mirror, const struct election *election,
				const int *results)
{
	size_t refusal_count = 0, foreign_count = 0;
	int refusal = 0;

	for (size_t i = 0; i < mirror->leg_count; i++) {
		refusal_count += is_refusal(results[i]);
		foreign_count += results[i] == -EMEDIUMTYPE;
		refusal = is_refusal(results[i]) ? results[i] : refusal;
	}
	if (2 * refusal_count < mirror->leg_count && foreign_count < mirror->leg_count)
		return report_lost_election(mirror, election, EHOSTUNREACH);
	mirror_unmap_legs(mirror);
	return report_wait(mirror, refusal ? -refusal : EMEDIUMTYPE, "stopped",
			   list_leg_reasons(mirror));
}

static int write_labels(const struct mirror *mirror, const struct candidate *candidates,
			const struct election *election)
{
	struct label_write writes[MAX_LABEL_WRITES];
	size_t count = plan_label_writes(candidates, election, writes);
	int result = 0;

	for (size_t i = 0; i < count && !result; i++)
		result = leg_write_label(&mirror->legs[writes[i].index], writes[i].label);
	return result;
}

/* The first leg that is attached must be in sync. */
static int attach_legs(const struct mirror *mirror, unsigned int mask, struct list *disks)
{
	int result = 0;

	for (size_t i = 0; i < mirror->leg_count && !result; i++) {
		if (mask >> i & 1) {
			result = leg_control(&mirror->legs[i], "attach");
			list_add(disks, mirror->legs[i].disk);
		}
	}
	return result;
}

static int run_array(struct mirror *mirror, const struct election *election)
{
	const struct leg *source = &mirror->legs[__builtin_ctz(election->start_mask)];
	bool is_host_disk = settings_is_enabled(&mirror->config, OPT_HOST_DISK);
	struct list disks = {}, other_disks = {};

	return (election->needs_full_copy ? leg_require_full_copy(source) : 0) ?:
	       attach_legs(mirror, election->start_mask, &disks) ?:
	       attach_legs(mirror, election->member_mask & ~election->start_mask, &other_disks) ?:
	       runtime_write(RUNTIME_HOST_MIRROR, get_array_disk(mirror->name),
			     is_host_disk ? "" : nullptr) ?:
	       array_create(mirror->name) ?:
	       (is_host_disk ? 0 : leg_control(source, "hide_partitions")) ?:
	       array_run(mirror->name, disks);
}

/* LVM activates a physical volume only on "add", which md sent while the array was empty. */
static int wait_for_udev(const struct mirror *mirror)
{
	if (!is_udev_running())
		return 0;
	return (settings_is_enabled(&mirror->config, OPT_HOST_DISK) ?
		array_write(mirror->name, "uevent", "add") : 0) ?:
	       uevent_trigger_and_wait(get_array_dir(mirror->name), nullptr);
}

/* Without a UUID in the definition, legs of two mirrors with one name would be interchangeable. */
static int adopt_mirror_id(struct mirror *mirror, const struct candidate *candidates)
{
	const struct trs_label_id *id = nullptr;

	for (size_t i = 0; i < mirror->leg_count; i++) {
		if (!candidates[i].has_label)
			continue;
		if (id && !trs_are_ids_equal(id, &candidates[i].label.mirror_id))
			return report_wait(mirror, EMEDIUMTYPE, "stopped",
					   "its legs belong to different mirrors with this name");
		id = &candidates[i].label.mirror_id;
	}
	if (id)
		settings_set(&mirror->config, OPT_UUID, format_label_id(id));
	return 0;
}

/* Makes one attempt. If the mirror must wait, the legs that are reachable stay mapped. */
int mirror_start(struct mirror *mirror, const struct election_override *override)
{
	struct candidate candidates[TRS_MIRROR_MAX_LEGS] = {};
	int results[TRS_MIRROR_MAX_LEGS] = {}, result;
	struct election election;

	if (array_is_running(mirror->name) && !mirror_has_failed(mirror))
		return 0;
	result = *mirror->driver_state || array_exists(mirror->name) ? mirror_stop(mirror) : 0;
	if (result)
		return result;
	read_candidates(mirror, candidates, results);
	result = adopt_mirror_id(mirror, candidates);
	if (result) {
		mirror_unmap_legs(mirror);
		return result;
	}
	election = elect_legs(candidates, override);
	if (election.result != ELECTION_WON)
		return handle_lost_election(mirror, &election, results);
	if (election.is_forced)
		log_notice("warning: mirror %s starts from %s, without later writes of other legs",
			   mirror->name, list_leg_names(mirror, election.start_mask));
	if (election.needs_full_copy)
		log_notice("warning: %s may have lost writes that were not flushed",
			   list_leg_names(mirror, election.start_mask));
	result = mirror_store(mirror, false) ?: write_labels(mirror, candidates, &election) ?:
		 run_array(mirror, &election);
	mirror_refresh(mirror);
	if (result) {
		mirror_write_note(mirror->name, "blocked",
				  "its last start failed; see the journal");
		return result;
	}
	return mirror_write_note(mirror->name, nullptr, nullptr) ?: wait_for_udev(mirror);
}
