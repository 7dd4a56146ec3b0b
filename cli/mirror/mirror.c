// SPDX-License-Identifier: GPL-2.0-or-later
/*
 * A mirror's definition, its lock and its legs' disks. Each mirror that has been started since the
 * boot has a copy of its definition under /run, whether or not it is saved.
 */
#include <fcntl.h>
#include <stdlib.h>
#include <unistd.h>

#include "config/config.h"
#include "config/host.h"
#include "config/runtime.h"
#include "config/value.h"
#include "driver/sysfs.h"
#include "mirror/array.h"
#include "mirror/mirror.h"
#include "util/deadline.h"
#include "util/file.h"
#include "util/log.h"

#define LOCK_DIRECTORY "/run/trs/mirror-locks"
constexpr int LOCK_TIMEOUT_SECONDS = 90;
constexpr int LOCK_POLL_MS = 20;

/* A command takes LOCK_INTENT first, so that overlapping tasks of the service cannot starve it. */
enum lock_byte { LOCK_INTENT, LOCK_DATA };

static int lock_fd = -1;

struct list list_mirrors(void)
{
	struct list saved, started;

	config_list(CONFIG_MIRROR, &saved);
	config_list(CONFIG_STARTED_MIRROR, &started);
	list_merge(&saved, started);
	return saved;
}

bool mirror_exists(const char *name)
{
	return config_exists(CONFIG_MIRROR, name) || config_exists(CONFIG_STARTED_MIRROR, name);
}

/* An edit of the saved file takes effect at the next start. */
int mirror_load(struct mirror *mirror, const char *name)
{
	bool is_saved = config_exists(CONFIG_MIRROR, name);
	bool is_started = config_exists(CONFIG_STARTED_MIRROR, name);
	struct settings config;
	int result;

	if (!is_saved && !is_started)
		return log_error(ENOENT, "mirror %s does not exist on this host; %s", name,
				 "give its legs to trsctl mirror start");
	result = config_read(is_started && (!is_saved || array_is_running(name)) ?
			     CONFIG_STARTED_MIRROR : CONFIG_MIRROR, name, &config);
	if (!result)
		mirror_init(mirror, name, config);
	return result;
}

void mirror_init(struct mirror *mirror, const char *name, struct settings config)
{
	struct list names = settings_get_all(&config, OPT_LEG);

	*mirror = (struct mirror){ name, config, .leg_count = names.count };
	for (size_t i = 0; i < names.count; i++)
		mirror->legs[i].name = names.item[i];
	mirror_refresh(mirror);
}

const char *get_leg_server(const char *leg_name)
{
	return format_string("%.*s", (int)strcspn(leg_name, "/"), leg_name);
}

const char *get_leg_export(const char *leg_name)
{
	return get_basename(leg_name);
}

const char *get_leg_dir(const char *disk)
{
	return format_string("%s/mirror", get_disk_dir(disk));
}

bool is_mirror_leg(const char *disk)
{
	return file_exists(get_leg_dir(disk));
}

/* Ignores the host name in the session's name, and its suffix for a transport. */
static const char *find_leg_disk(struct list disks, const char *leg_name)
{
	const char *session = get_mirror_session(get_leg_server(leg_name));

	for (size_t i = 0; i < disks.count; i++) {
		const char *dir = get_disk_dir(disks.item[i]);

		if (strings_equal(read_attribute(dir, "mapping_path"), get_leg_export(leg_name)) &&
		    skip_prefix(strchr(read_attribute(dir, "session"), '@') ?: "",
				strchr(session, '@')) &&
		    is_mirror_leg(disks.item[i]))
			return disks.item[i];
	}
	return nullptr;
}

void mirror_refresh(struct mirror *mirror)
{
	struct list disks = list_disks();

	mirror->driver_state = "";
	for (auto leg = mirror->legs; leg->name; leg++) {
		const char *disk = find_leg_disk(disks, leg->name);
		const char *owner = disk ? read_attribute(get_leg_dir(disk), "name") : "";

		*leg = (struct leg){ .name = leg->name, .state = "", .md_state = "" };
		if (*owner && !strings_equal(owner, mirror->name)) {
			leg->other_mirror = owner;
		} else if (disk) {
			leg->disk = disk;
			leg->state = read_attribute(get_leg_dir(disk), "leg_state");
			leg->md_state = array_get_member_state(mirror->name, disk);
			if (*owner)
				mirror->driver_state = read_attribute(get_leg_dir(disk), "state");
		}
	}
}

static int write_config(enum config_kind kind, const struct mirror *mirror)
{
	struct settings config = {};
	int result = 0;

	if (kind == CONFIG_MIRROR)
		result = config_read_or_init(kind, mirror->name, &config);
	settings_copy(&config, &mirror->config, MIRROR_OPTIONS | OPTION(LEG) | OPTION(UUID));
	return result ?: config_write(kind, mirror->name, &config);
}

int mirror_store(const struct mirror *mirror, bool should_save)
{
	return (should_save ? write_config(CONFIG_MIRROR, mirror) : 0) ?:
	       write_config(CONFIG_STARTED_MIRROR, mirror);
}

int mirror_forget(const struct mirror *mirror)
{
	int result = config_delete_or_warn(CONFIG_MIRROR, mirror->name, true) ?:
		     config_delete_or_warn(CONFIG_STARTED_MIRROR, mirror->name, true) ?:
		     mirror_write_note(mirror->name, nullptr, nullptr);

	for (auto leg = mirror->legs; leg->name; leg++)
		keep_first_error(&result, leg_write_reason(mirror, leg, nullptr));
	return result;
}

static bool try_lock_byte(enum lock_byte byte, short type)
{
	struct flock request = { .l_type = type, .l_start = byte, .l_len = 1 };

	return !fcntl(lock_fd, F_OFD_SETLK, &request);
}

/* With LOCK_TRY_ modes, returns -EWOULDBLOCK without a message. Children share the lock. */
int mirror_lock(const char *name, enum mirror_lock mode)
{
	const char *path = prefix_root(format_string(LOCK_DIRECTORY "/%s", name));
	int64_t deadline = make_deadline(LOCK_TIMEOUT_SECONDS * 1000);
	short type = mode == LOCK_TRY_SHARED ? F_RDLCK : F_WRLCK;
	int result = make_directory(prefix_root("/run/trs"), 0755) ?:
		     make_directory(prefix_root(LOCK_DIRECTORY), 0700);

	if (result)
		return result;
	lock_fd = open(path, O_RDWR | O_CREAT | O_CLOEXEC, 0600);
	if (lock_fd < 0)
		return log_error(errno, "cannot open %s: %m%s", path,
				 geteuid() ? "; run trsctl as root" : "");
	while (!try_lock_byte(LOCK_INTENT, type) || !try_lock_byte(LOCK_DATA, type)) {
		if (mode != LOCK_WAIT_EXCLUSIVE)
			return -EWOULDBLOCK;
		if (!sleep_before_retry(deadline, LOCK_POLL_MS))
			return log_error(EBUSY, "mirror %s is still locked by %s after %d s", name,
					 "another process", LOCK_TIMEOUT_SECONDS);
	}
	if (mode == LOCK_TRY_SHARED)
		try_lock_byte(LOCK_INTENT, F_UNLCK);
	return 0;
}

void mirror_unlock(void)
{
	close(lock_fd);
	lock_fd = -1;
}

int mirror_find_leg(struct mirror *mirror, const char *text, struct leg **leg)
{
	for (auto candidate = mirror->legs; candidate->name; candidate++) {
		if (strings_equal(candidate->name, normalize_leg(text))) {
			*leg = candidate;
			return 0;
		}
	}
	return log_error(ENOENT, "%s is not a leg of mirror %s, which has %s", text, mirror->name,
			 join_strings(settings_get_all(&mirror->config, OPT_LEG), " and "));
}

struct leg *mirror_find_leg_in_state(struct mirror *mirror, const char *state)
{
	for (auto leg = mirror->legs; leg->name; leg++)
		if (leg_has_state(leg, state))
			return leg;
	return nullptr;
}

/* Both members are "" if there is no note. */
struct mirror_note mirror_read_note(const char *name)
{
	char *text = format_string("%s", runtime_read(RUNTIME_MIRROR_NOTE, name) ?: "");
	const char *state = strsep(&text, " ");

	return (struct mirror_note){ state, text ?: "" };
}

/* A NULL @state deletes the note. */
int mirror_write_note(const char *name, const char *state, const char *reason)
{
	return runtime_write(RUNTIME_MIRROR_NOTE, name,
			     state ? format_string("%s %s", state, reason) : nullptr);
}

/* The service does not start a stopped mirror. */
bool mirror_is_stopped(const char *name)
{
	return strings_equal(mirror_read_note(name).state, "stopped");
}

static const char *get_reason_key(const struct mirror *mirror, const struct leg *leg)
{
	return format_string("%s.%td", mirror->name, leg - mirror->legs);
}

/* Returns why the last attempt to restore @leg failed, or "". */
const char *leg_read_reason(const struct mirror *mirror, const struct leg *leg)
{
	return runtime_read(RUNTIME_LEG_REASON, get_reason_key(mirror, leg)) ?: "";
}

int leg_write_reason(const struct mirror *mirror, const struct leg *leg, const char *reason)
{
	return runtime_write(RUNTIME_LEG_REASON, get_reason_key(mirror, leg), reason);
}

bool leg_has_state(const struct leg *leg, const char *state)
{
	return strings_equal(leg->state, state);
}

bool leg_is_open(const struct leg *leg)
{
	return leg->disk && strings_equal(read_attribute(get_disk_dir(leg->disk), "state"), "open");
}

bool leg_is_attached(const struct leg *leg)
{
	return leg->disk && !leg_has_state(leg, "detached");
}

/* For an attached leg: its index in the labels, which need not be that in the definition. */
unsigned int leg_get_index(const struct leg *leg)
{
	return atoi(read_attribute(get_leg_dir(leg->disk), "index"));
}

bool leg_has_data_loss(const struct leg *leg)
{
	return is_attribute_set(get_disk_dir(leg->disk), "data_loss");
}

int leg_control(const struct leg *leg, const char *command)
{
	return write_attribute(get_leg_dir(leg->disk), "control", command);
}
