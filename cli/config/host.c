// SPDX-License-Identifier: GPL-2.0-or-later
/* The host ID and the default session name, which identify this host to servers. */
#include <limits.h>
#include <unistd.h>

#include "config/host.h"
#include "config/value.h"
#include "util/file.h"
#include "util/log.h"

#define HOST_ID_PATH CONFIG_DIR "/host-id"

/* Sets *@id to NULL if this host has no ID yet. */
int read_host_id(const char **id)
{
	const char *path = prefix_root(HOST_ID_PATH), *text = read_file(path, nullptr);

	*id = nullptr;
	if (!text)
		return errno == ENOENT ? 0 : log_error(errno, "cannot read %s: %m", path);
	*id = normalize_uuid(trim_whitespace(skip_prefix(text, "\xef\xbb\xbf") ?: text));
	return *id ? 0 : log_error(EINVAL, "%s:1: expected exactly one UUID", path);
}

/* Generated at first use: an ID generated at installation would be in every clone of an image. */
int get_or_create_host_id(const char **id)
{
	int result = config_lock() ?: read_host_id(id);

	if (!result && !*id) {
		*id = generate_uuid();
		result = replace_file(prefix_root(HOST_ID_PATH), format_string("%s\n", *id), 0644);
	}
	config_unlock();
	return result;
}

/* Includes the host name, since a mainline server rejects a name that another client uses. */
const char *get_default_session(const char *servers)
{
	char host[HOST_NAME_MAX + 1] = "", *name;

	gethostname(host, sizeof(host));
	name = sanitize_string(format_string("%.*s@%.*s", (int)strcspn(host, "."), host,
					     (int)strcspn(servers, ","), servers));
	for (char *c = name; *c; c++)
		if (strchr(". /", *c))
			*c = '-';
	return name;
}

/* Legs have their own session, so that their short no_path_timeout affects no other disk. */
const char *get_mirror_session(const char *servers)
{
	return format_string("%s+mirror", get_default_session(servers));
}

/*
 * A disk uses every path of its session that its export admits, so a map with --transport or --tls
 * has its own session. Returns the suffix of its name: "+rdma", "+tcp", "+tls" or "".
 */
const char *get_session_suffix(const char *session)
{
	const char *suffix = strrchr(strchr(session, '@') ?: "", '+');

	return list_contains(split_string("+rdma +tcp +tls", " "), suffix) ? suffix : "";
}

/* Returns whether get_default_session(@servers) yields @session under any host name. */
bool is_session_of_server(const char *session, const char *servers)
{
	const char *name = get_default_session(normalize_servers(servers) ?: servers);

	return strings_equal(strchr(session, '@'),
			     format_string("%s%s", strchr(name, '@'), get_session_suffix(session)));
}
