// SPDX-License-Identifier: GPL-2.0-or-later
/* Runtime state that sysfs does not expose, stored under /run/trs until reboot. */
#include "config/runtime.h"
#include "util/file.h"

static const struct {
	const char *directory;
	mode_t mode;
} kinds[] = {
	[RUNTIME_DEVICE] = { "devices", 0644 },
	[RUNTIME_CLIENTS] = { "clients", 0644 },
	[RUNTIME_UNRELEASED] = { "unreleased", 0644 },
	[RUNTIME_HINTS] = { "hints", 0644 },
	[RUNTIME_HOSTNAME] = { "hostnames", 0644 },
	[RUNTIME_SERVER_SECRET] = { "server-secrets", 0600 },
	[RUNTIME_SESSION_SECRET] = { "session-secrets", 0600 },
	[RUNTIME_MIRROR_NOTE] = { "mirror-notes", 0644 },
	[RUNTIME_LEG_REASON] = { "leg-reasons", 0644 },
	[RUNTIME_HOST_MIRROR] = { "host-mirrors", 0644 },
};

static const char *get_runtime_path(enum runtime_kind kind, const char *name)
{
	return prefix_root(format_string("/run/trs/%s/%s", kinds[kind].directory, name));
}

/* Returns NULL if the entry does not exist or this user cannot read it. */
const char *runtime_read(enum runtime_kind kind, const char *name)
{
	return read_file(get_runtime_path(kind, name), nullptr);
}

/* A NULL @text deletes the entry. */
int runtime_write(enum runtime_kind kind, const char *name, const char *text)
{
	const char *path = get_runtime_path(kind, name);

	if (text)
		return replace_file(path, text, kinds[kind].mode);
	return file_exists(path) ? remove_file(path) : 0;
}

struct list runtime_list(enum runtime_kind kind)
{
	return list_directory(get_runtime_path(kind, ""));
}
