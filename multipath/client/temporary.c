// SPDX-License-Identifier: GPL-2.0-or-later
/* A session for the duration of one call. It has no disk and no sysfs node. */
#include <linux/random.h>

#include "session.h"
#include "temporary.h"

static int skip_session_node(struct trs_session *session)
{
	return 0;
}

static void skip_session_removal(struct trs_session *session)
{
}

static int skip_path_node(struct trs_path *path)
{
	return 0;
}

static void skip_path_removal(struct trs_path *path)
{
}

static const struct trs_session_events events = {
	.session_added = skip_session_node,
	.session_removed = skip_session_removal,
	.path_added = skip_path_node,
	.path_removed = skip_path_removal,
};

/**
 * trs_session_open_temporary() - create a session, and wait for its paths
 * @config: its paths, ports and key. The call overwrites the name and the queue counts
 * @error: receives the message on failure
 *
 * Context: Process context. Sleeps for up to 25 s, and can be killed.
 * Return: a session with a path that is up, for trs_session_release(), or an ERR_PTR().
 */
struct trs_session *trs_session_open_temporary(struct trs_session_config *config,
					       struct trs_error *error)
{
	char name[sizeof("temporary-0123456789abcdef")];
	struct trs_session *session;
	int err;

	snprintf(name, sizeof(name), "temporary-%016llx", get_random_u64());
	config->name = name;
	config->nr_queues = 1;
	config->nr_poll_queues = 0;
	session = trs_session_open(config, &events, error);
	config->name = NULL;
	if (IS_ERR(session))
		return session;
	err = trs_session_wait_for_paths(session, error);
	if (!err)
		return session;
	trs_session_release(session);
	return ERR_PTR(err);
}
