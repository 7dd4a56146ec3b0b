// SPDX-License-Identifier: GPL-2.0-or-later
/* The list of sessions, and the lifecycle of a session, which ends with its last reference. */
#include <linux/slab.h>

#include "admin.h"
#include "../../transport/psk.h"
#include "batch.h"
#include "denial.h"
#include "fence.h"
#include "monitor.h"
#include "path.h"
#include "path_control.h"
#include "path_report.h"
#include "policy.h"
#include "session.h"
#include "state.h"

#define CONNECT_TIMEOUT	(25 * HZ)

static LIST_HEAD(sessions);
static DEFINE_MUTEX(sessions_lock);
static uuid_t boot_id;

/**
 * trs_sessions_init() - generate the boot ID that all sessions send at login
 *
 * Context: Module initialization.
 */
void trs_sessions_init(void)
{
	uuid_gen(&boot_id);
}

static void free_session(struct trs_session *session)
{
	if (session->protocol_state)
		session->protocol->session_free(session->protocol_state);
	trs_submit_queues_destroy(session);
	trs_key_put(session->key);
	kfree(session);
}

static void init_session(struct trs_session *session, const struct trs_session_config *config)
{
	unsigned int nr_cpus = num_online_cpus();

	session->protocol = &trs_native_protocol;
	session->nr_queues = trs_get_max_queues(config->nr_queues, nr_cpus);
	session->nr_required_queues = trs_get_required_queues(config->nr_queues, nr_cpus);
	session->nr_poll_queues = max(config->nr_poll_queues, 0);
	session->ports[TRS_TRANSPORT_RDMA] = config->port ?: TRS_DEFAULT_PORT;
	session->ports[TRS_TRANSPORT_TCP] = config->tcp_port ?: TRS_DEFAULT_TCP_PORT;
	session->link_settings.tos = config->tos < 0 ? TRS_DEFAULT_TOS : config->tos;
	session->link_settings.pkey = config->pkey ?: TRS_DEFAULT_PKEY;
	session->link_settings.digest = config->digest != 0;
	session->max_io_limit = config->max_io ?: TRS_MAX_IO;
	session->active_max_io = TRS_MAX_IO;
	session->policy = TRS_MIN_INFLIGHT;
	session->batch_window = TRS_DEFAULT_BATCH_WINDOW;
	session->no_path_timeout = TRS_UNLIMITED;
	session->min_no_path_timeout = TRS_UNLIMITED;
	session->max_reconnect_attempts = TRS_UNLIMITED;
	session->heartbeat_timeout_ms = TRS_DEFAULT_HEARTBEAT_TIMEOUT_MS;
	uuid_gen(&session->uuid);

	strscpy(session->login.sessname, config->name, sizeof(session->login.sessname));
	trs_get_hostname(session->login.hostname);
	session->login.boot_id = boot_id;
	session->login.host_id = config->host_id;
	if (uuid_is_null(&config->host_id))
		trs_get_default_host_id(&session->login.host_id);

	refcount_set(&session->ref_count, 1);
	spin_lock_init(&session->lock);
	init_waitqueue_head(&session->wait);
	INIT_LIST_HEAD(&session->paths);
	INIT_LIST_HEAD(&session->disks);
	INIT_LIST_HEAD(&session->unfenced);
	INIT_LIST_HEAD(&session->pending_admin_cmds);
	INIT_DELAYED_WORK(&session->monitor, trs_monitor_work);
	trs_path_reporter_init(session);
	session->down_at = jiffies;
	session->last_pass_at = jiffies;
	session->busy_at = jiffies;
	session->suspect_at = jiffies - HZ;
	session->latency_aged_at = jiffies;
	session->periodic_work_at = jiffies;
}

static int check_tls_config(const struct trs_key *key, struct trs_error *error)
{
	if (!key)
		return trs_set_error(error, -EINVAL, "option tls=1 requires the option key");
	return trs_check_tls_support("client", error);
}

static struct trs_session *create_session(const struct trs_session_config *config,
					  const struct trs_session_events *events,
					  struct trs_key *key, struct trs_error *error)
{
	struct trs_session *session;
	int err;

	if (!config->nr_routes)
		return ERR_PTR(trs_set_error(error, -EINVAL,
					     "option path is required to create session %.128s",
					     config->name));
	err = config->tls > 0 ? check_tls_config(key, error) : 0;
	if (err)
		return ERR_PTR(err);
	session = kzalloc(sizeof(*session), GFP_KERNEL);
	if (!session)
		return ERR_PTR(-ENOMEM);
	init_session(session, config);
	session->events = events;
	session->key = trs_key_get(key);
	session->link_settings.tls_key = config->tls > 0 ? key : NULL;
	err = trs_submit_queues_create(session) ?: events->session_added(session);
	if (err) {
		free_session(session);
		return ERR_PTR(err);
	}
	list_add_tail(&session->node, &sessions);
	return session;
}

static int check_config_matches(const struct trs_session *session,
				const struct trs_session_config *config, const struct trs_key *key,
				struct trs_error *error)
{
	const struct {
		const char *name;
		bool is_given;
		int value, session_value;
	} numbers[] = {
		{ "dest_port", config->port, config->port, session->ports[TRS_TRANSPORT_RDMA] },
		{ "tcp_port", config->tcp_port, config->tcp_port,
		  session->ports[TRS_TRANSPORT_TCP] },
		{ "tos", config->tos >= 0, config->tos, session->link_settings.tos },
		{ "pkey", config->pkey, config->pkey, session->link_settings.pkey },
		{ "digest", config->digest >= 0, config->digest, session->link_settings.digest },
		{ "tls", config->tls >= 0, config->tls, !!session->link_settings.tls_key },
		{ "max_io", config->max_io, config->max_io, session->max_io_limit },
		{ "nr_queues", config->nr_queues, config->nr_queues, session->nr_queues },
		{ "nr_poll_queues", config->nr_poll_queues >= 0, config->nr_poll_queues,
		  session->nr_poll_queues },
	};
	unsigned int i;

	for (i = 0; i < ARRAY_SIZE(numbers); i++) {
		if (numbers[i].is_given && numbers[i].value != numbers[i].session_value)
			return trs_set_error(error, -EINVAL,
					     "session %.128s exists with %s=%d, not %d",
					     config->name, numbers[i].name,
					     numbers[i].session_value, numbers[i].value);
	}
	if (!uuid_is_null(&config->host_id) &&
	    !uuid_equal(&config->host_id, &session->login.host_id))
		return trs_set_error(error, -EINVAL,
				     "session %.128s exists with host_id=%pUb, not %pUb",
				     config->name, &session->login.host_id, &config->host_id);
	if (key && !trs_key_equal(key, session->key))
		return trs_set_error(error, -EINVAL,
				     "session %.128s exists with another key name or secret than key=%s",
				     config->name, key->name);
	return 0;
}

static struct trs_session *find_session(const struct trs_session_config *config,
					const struct trs_key *key, struct trs_error *error)
{
	struct trs_session *session;
	int err;

	list_for_each_entry(session, &sessions, node) {
		if (strcmp(session->login.sessname, config->name))
			continue;
		spin_lock_irq(&session->lock);
		err = check_config_matches(session, config, key, error);
		spin_unlock_irq(&session->lock);
		return err ? ERR_PTR(err) : session;
	}
	return NULL;
}

/**
 * trs_session_apply_config() - apply the map options that can change a session
 * @session: the session
 * @config: gives heartbeat_timeout_ms, and paths to add unless the session has them
 * @error: receives the message on failure
 *
 * Context: Process context. May sleep.
 * Return: 0 or a negative errno.
 */
int trs_session_apply_config(struct trs_session *session, const struct trs_session_config *config,
			     struct trs_error *error)
{
	struct trs_path *path;
	unsigned int i;

	if (config->heartbeat_timeout_ms)
		WRITE_ONCE(session->heartbeat_timeout_ms, config->heartbeat_timeout_ms);
	for (i = 0; i < config->nr_routes; i++) {
		path = trs_path_create(session, &config->routes[i], error);
		if (!IS_ERR(path))
			trs_path_put(path);
		else if (PTR_ERR(path) != -EEXIST)
			return PTR_ERR(path);
	}
	error->text[0] = '\0';
	return 0;
}

/**
 * trs_session_open() - find or create a session, and take a reference
 * @config: the map options; the fixed ones must match an existing session
 * @events: the callbacks of a new session
 * @error: receives the message on failure
 *
 * A new session starts to connect.
 *
 * Context: Process context. May sleep.
 * Return: the session or an ERR_PTR().
 */
struct trs_session *trs_session_open(const struct trs_session_config *config,
				     const struct trs_session_events *events,
				     struct trs_error *error)
{
	struct trs_key *key = config->key ? trs_key_load(config->key, error) : NULL;
	struct trs_session *session;
	int err = 0;

	if (IS_ERR(key))
		return ERR_CAST(key);
	mutex_lock(&sessions_lock);
	session = find_session(config, key, error);
	if (!session) {
		session = create_session(config, events, key, error);
		err = IS_ERR(session) ? 0 : trs_session_apply_config(session, config, error);
	} else if (!IS_ERR(session)) {
		refcount_inc(&session->ref_count);
	}
	mutex_unlock(&sessions_lock);
	trs_key_put(key);
	if (!err)
		return session;
	trs_session_release(session);
	return ERR_PTR(err);
}

/**
 * trs_session_hold() - take a reference
 * @session: the session
 *
 * Context: Any context.
 * Return: false if @session is being deleted.
 */
bool trs_session_hold(struct trs_session *session)
{
	return refcount_inc_not_zero(&session->ref_count);
}

/* Releases the session's name. With ref_count at 0, nothing else changes session->paths. */
static void unregister_session(struct trs_session *session)
{
	struct trs_path *path;

	lockdep_assert_held(&sessions_lock);
	list_del(&session->node);
	spin_lock_irq(&session->lock);
	trs_session_change_state(session, TRS_SESSION_DELETING);
	spin_unlock_irq(&session->lock);
	list_for_each_entry(path, &session->paths, node)
		trs_path_stop(path);
	list_for_each_entry(path, &session->paths, node)
		session->events->path_removed(path);
	session->events->session_removed(session);
}

/**
 * trs_session_release() - drop a reference
 * @session: the session
 *
 * The last reference closes all paths, removes the sysfs nodes and frees the session.
 *
 * Context: Process context. May sleep.
 */
void trs_session_release(struct trs_session *session)
{
	struct trs_path *path, *next;

	if (!refcount_dec_and_mutex_lock(&session->ref_count, &sessions_lock))
		return;
	unregister_session(session);
	mutex_unlock(&sessions_lock);

	cancel_delayed_work_sync(&session->monitor);
	list_for_each_entry_safe(path, next, &session->paths, node)
		trs_path_destroy(path);
	trs_submit_queues_flush(session);
	trs_cancel_fences(session);
	trs_dispatch_admin_cmds(session);
	/* Completion and failure handlers access the session in RCU read sections. */
	synchronize_rcu_expedited();
	free_session(session);
}

static bool have_all_paths_tried(struct trs_session *session)
{
	struct trs_path *path;
	bool tried = true;

	spin_lock_irq(&session->lock);
	list_for_each_entry(path, &session->paths, node)
		tried &= !trs_path_is_enabled(path) ||
			 (path->attempts_ended && (session->nr_up || !trs_path_should_retry(path)));
	spin_unlock_irq(&session->lock);
	return tried;
}

/* A server's rejection says more than a closed port, and that more than no response. */
static int get_error_relevance(int err)
{
	if (!err || err == TRS_LOCAL_CLOSE)
		return 0;
	if (err == -ETIMEDOUT || err == -EHOSTUNREACH || err == -ENETUNREACH)
		return 1;
	return err == -ECONNREFUSED ? 2 : 3;
}

static int get_no_path_error(struct trs_session *session, struct trs_error *error)
{
	int err = trs_set_error(error, -ETIMEDOUT, "no path is up");
	char text[TRS_ROUTE_TEXT_SIZE];
	struct trs_path *path;
	int relevance = 0;

	spin_lock_irq(&session->lock);
	list_for_each_entry(path, &session->paths, node) {
		if (get_error_relevance(path->error) <= relevance)
			continue;
		relevance = get_error_relevance(path->error);
		err = trs_set_error(error, path->error, "path %s: %s",
				    trs_format_route(&path->route, text), path->last_error.text);
	}
	spin_unlock_irq(&session->lock);
	return err;
}

/**
 * trs_session_wait_for_paths() - wait for the first connect attempt of every path
 * @session: the session
 * @error: receives the message on failure
 *
 * Once one path is up, this waits only while another comes up each second.
 *
 * Context: Process context. May sleep.
 * Return: 0 if a path is up, otherwise a negative errno.
 */
int trs_session_wait_for_paths(struct trs_session *session, struct trs_error *error)
{
	unsigned long deadline = jiffies + CONNECT_TIMEOUT;
	unsigned int nr_up;
	long remaining;

	do {
		nr_up = READ_ONCE(session->nr_up);
		remaining = wait_event_killable_timeout(session->wait,
							have_all_paths_tried(session) ||
							READ_ONCE(session->nr_up) > nr_up, HZ);
		if (remaining < 0)
			return trs_set_error(error, -EINTR, "interrupted while waiting for a path");
	} while (!have_all_paths_tried(session) && (remaining || !nr_up) &&
		 time_before(jiffies, deadline));
	return READ_ONCE(session->nr_up) ? 0 : get_no_path_error(session, error);
}

/**
 * trs_session_add_disk() - start calling a disk's callbacks
 * @session: the session
 * @session_disk: the disk, with its callbacks and no_path_timeout set
 *
 * Context: Process context. Takes session->lock.
 */
void trs_session_add_disk(struct trs_session *session, struct trs_session_disk *session_disk)
{
	spin_lock_irq(&session->lock);
	list_add_tail(&session_disk->node, &session->disks);
	trs_update_min_timeout(session);
	spin_unlock_irq(&session->lock);
}

/**
 * trs_session_remove_disk() - stop calling a disk's callbacks
 * @session: the session
 * @session_disk: the disk; none of its callbacks runs after the return
 *
 * Context: Process context. Takes session->lock.
 */
void trs_session_remove_disk(struct trs_session *session, struct trs_session_disk *session_disk)
{
	spin_lock_irq(&session->lock);
	list_del(&session_disk->node);
	trs_update_min_timeout(session);
	trs_set_disk_restricted(session, session_disk, false);
	spin_unlock_irq(&session->lock);
}

/**
 * trs_session_set_policy() - change how the next batches get their path
 * @session: the session
 * @policy: the new policy
 *
 * Context: Process context. Takes session->lock.
 */
void trs_session_set_policy(struct trs_session *session, enum trs_policy policy)
{
	spin_lock_irq(&session->lock);
	WRITE_ONCE(session->policy, policy);
	trs_update_active_paths(session);
	spin_unlock_irq(&session->lock);
}

/**
 * trs_session_alloc_handle() - allocate a handle or a mapping ID
 * @session: the session
 *
 * Context: Any context.
 * Return: a nonzero number that repeats only after 2^32 calls.
 */
u32 trs_session_alloc_handle(struct trs_session *session)
{
	return atomic_inc_return(&session->last_handle) ?: trs_session_alloc_handle(session);
}
