// SPDX-License-Identifier: GPL-2.0-or-later
/* Maps and unmaps legs. All legs of a mirror proceed in parallel, since a server may be down. */
#include <stdlib.h>
#include <sys/param.h>

#include "commands/map.h"
#include "commands/session.h"
#include "config/host.h"
#include "driver/disk.h"
#include "driver/sysfs.h"
#include "mirror/mapping.h"
#include "util/log.h"
#include "util/process.h"

/* The least that the driver applies. With its detection of the outage, I/O pauses for 1 to 2 s. */
#define NO_PATH_TIMEOUT "1"

/* Whether another host is the export's writer, or this one was revoked. */
bool is_refusal(int result)
{
	return result == -EBUSY || result == -EPERM || result == -ENOTUNIQ;
}

/* A leg is write-through, so only the release of its writer slot needs the server. */
int leg_unmap(const struct leg *leg)
{
	return write_attribute(get_disk_dir(leg->disk), "unmap_device",
			       leg_is_open(leg) ? "normal" : "force");
}

static int map_export(const struct mirror *mirror, const struct leg *leg)
{
	const char *server = get_leg_server(leg->name), *export = get_leg_export(leg->name);
	struct list messages = {}, *previous = log_redirect(&messages);
	struct settings options = {};
	int result;

	settings_copy(&options, &mirror->config,
		      (MIRROR_OPTIONS & ~OPTION(HOST_DISK)) | OPTION(READMIT));
	settings_set(&options, OPT_SERVER, server);
	settings_set(&options, OPT_NO_PATH_TIMEOUT, NO_PATH_TIMEOUT);
	result = map_mirror_leg(format_string("%s%s", get_mirror_session(server),
					      get_requested_suffix(&options)),
				export, &options);
	log_redirect(previous);
	if (result == -EBUSY)
		list_add(&messages, format_string("to take over, run trsctl revoke %s HOST on %s",
						  export, server));
	return result ? log_error(-result, "%s", join_strings(messages, "; ")) : 0;
}

/* Replaces a failed disk, which must not be a member of the array. */
int leg_map(struct mirror *mirror, struct leg *leg)
{
	int result = 0;

	if (leg->other_mirror)
		return log_error(EEXIST, "it is a leg of mirror %s", leg->other_mirror);
	if (leg->disk && *get_disk_error_code(leg->disk))
		result = leg_unmap(leg) ?: map_export(mirror, leg);
	else if (!leg->disk)
		result = map_export(mirror, leg);
	mirror_refresh(mirror);
	if (!result && !leg_is_open(leg))
		return log_error(EHOSTUNREACH, "%s",
				 leg->disk ? read_attribute(get_disk_dir(leg->disk), "reason") :
					     "it was unmapped");
	return result;
}

static int map_and_record_reason(struct mirror *mirror, struct leg *leg)
{
	struct list messages = {}, *previous = log_redirect(&messages);
	int result = leg_map(mirror, leg);

	log_redirect(previous);
	leg_write_reason(mirror, leg, result ? join_strings(messages, "; ") : nullptr);
	return result;
}

static int unmap_if_mapped(struct mirror *, struct leg *leg)
{
	return leg->disk ? leg_unmap(leg) : 0;
}

static void fork_per_leg(struct mirror *mirror, int (*run)(struct mirror *, struct leg *),
			 int results[TRS_MIRROR_MAX_LEGS])
{
	struct child *children[TRS_MIRROR_MAX_LEGS] = {};
	size_t leg_count = MIN(mirror->leg_count, TRS_MIRROR_MAX_LEGS);

	for (size_t i = 0; i < leg_count; i++) {
		pid_t pid = fork_child(&children[i], mirror->legs[i].name);

		if (!pid) {
			log_redirect(nullptr);
			exit(-run(mirror, &mirror->legs[i]));
		}
		results[i] = pid < 0 ? pid : 0;
	}
	for (size_t i = 0; i < leg_count; i++)
		results[i] = results[i] ?: wait_for_children(&children[i], NO_DEADLINE);
	mirror_refresh(mirror);
}

/* leg_read_reason() has the cause of each failure. */
void mirror_map_legs(struct mirror *mirror, int results[TRS_MIRROR_MAX_LEGS])
{
	fork_per_leg(mirror, map_and_record_reason, results);
}

int mirror_unmap_legs(struct mirror *mirror)
{
	int results[TRS_MIRROR_MAX_LEGS] = {};

	fork_per_leg(mirror, unmap_if_mapped, results);
	return results[0] ?: results[1] ?: results[2];
}
