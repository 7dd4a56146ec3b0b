// SPDX-License-Identifier: GPL-2.0-or-later
/* Lists the exports that a server lets this host open. */
#include <linux/sched/signal.h>
#include <linux/slab.h>

#include "../../multipath/client/session.h"
#include "../../multipath/client/temporary.h"
#include "../../transport/handshake.h"
#include "discovery.h"

/* These two bound the time and the memory that a faulty server can take. */
#define LIST_TIMEOUT	(60 * HZ)
#define MAX_ENTRIES	65536

/* Replaces the response in @payload, whose cursor is zero at first, with the next one. */
static int fetch_next_entry(struct trs_session *session, struct trs_admin_cmd *payload,
			    struct trs_error *error)
{
	const char *error_message;
	int err;

	if (fatal_signal_pending(current))
		return trs_set_error(error, -EINTR, "interrupted while listing the exports");
	payload->request.list_cursor = payload->response.entry.cursor;
	err = trs_session_execute_admin_cmd(session, TRS_LIST, TRS_FEATURE_LIST, payload, error);
	if (err == -EOPNOTSUPP)
		return trs_set_error(error, err, "the server cannot list its exports: it is %s",
				     session->protocol == &trs_native_protocol ?
				     "an older version of trs" : "an RNBD server");
	if (err)
		return err;
	error_message = trs_check_export_entry(&payload->response,
					       le32_to_cpu(payload->request.list_cursor));
	return error_message ?
	       trs_set_error(error, -EPROTO, "invalid response to LIST: %s", error_message) : 0;
}

static int visit_entries(struct trs_session *session, struct trs_admin_cmd *payload,
			 int (*visit)(void *, const char *, const struct trs_export_entry *),
			 void *context, struct trs_error *error)
{
	unsigned int restart_count = READ_ONCE(session->server_restart_count), count;
	unsigned long deadline = jiffies + LIST_TIMEOUT;
	int err;

	for (count = 0; count <= MAX_ENTRIES; count++) {
		if (time_after(jiffies, deadline))
			return trs_set_error(error, -ETIMEDOUT,
					     "the list is incomplete after %d s",
					     LIST_TIMEOUT / HZ);
		err = fetch_next_entry(session, payload, error);
		if (!err && restart_count != READ_ONCE(session->server_restart_count))
			err = trs_set_error(error, -ECONNRESET, "the server restarted during LIST");
		if (err || !payload->response.entry.cursor)
			return err;
		err = visit(context, payload->response.export_name, &payload->response.entry);
		if (err)
			return err;
	}
	return trs_set_error(error, -EUSERS, "the server lists more than %d exports", MAX_ENTRIES);
}

/**
 * trs_list_exports() - visit the exports that at least one of the given paths may open
 * @config: for trs_session_open_temporary()
 * @visit: receives each export. An errno from it ends the call
 * @context: the first argument of @visit
 * @error: receives the cause of a failure
 *
 * Context: Process context. May sleep, and can be killed.
 * Return: 0 or a negative errno.
 */
int trs_list_exports(struct trs_session_config *config,
		     int (*visit)(void *context, const char *name,
				  const struct trs_export_entry *entry),
		     void *context, struct trs_error *error)
{
	struct trs_session *session = trs_session_open_temporary(config, error);
	struct trs_admin_cmd *payload;
	int err;

	if (IS_ERR(session))
		return PTR_ERR(session);
	payload = kzalloc(sizeof(*payload), GFP_KERNEL);
	err = payload ? visit_entries(session, payload, visit, context, error) : -ENOMEM;
	kfree(payload);
	trs_session_release(session);
	return err;
}
