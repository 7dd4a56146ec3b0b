// SPDX-License-Identifier: GPL-2.0-or-later
/*
 * Changing the key of a running session.
 *
 * Nothing changes until a temporary session has logged in with the new key and the server has
 * agreed. Then each path reconnects in turn, so that no link keeps an authentication or TLS traffic
 * keys that derive from the old secret.
 */
#include <linux/slab.h>

#include "../../transport/handshake.h"
#include "key_change.h"
#include "path.h"
#include "path_control.h"
#include "session.h"
#include "temporary.h"

/* A reconnect interrupts the disks that have no other path, which must not fail their I/O. */
#define RECONNECT_SUSPENSION	(30 * HZ)
#define REOPEN_SUSPENSION	(2 * HZ)

static void copy_config(struct trs_session *session, struct trs_session_config *config)
{
	struct trs_path *path;

	spin_lock_irq(&session->lock);
	config->host_id = session->login.host_id;
	config->port = session->ports[TRS_TRANSPORT_RDMA];
	config->tcp_port = session->ports[TRS_TRANSPORT_TCP];
	config->tos = session->link_settings.tos;
	config->pkey = session->link_settings.pkey;
	config->digest = session->link_settings.digest;
	config->tls = !!session->link_settings.tls_key;
	list_for_each_entry(path, &session->paths, node) {
		if (trs_path_is_live(path) || (!session->nr_up && trs_path_is_enabled(path)))
			config->routes[config->nr_routes++] = path->route;
	}
	spin_unlock_irq(&session->lock);
}

/* Shows that the server has the same secret, and for TLS that both ends can do a handshake. */
static int verify_key(struct trs_session *session, const char *name, struct trs_error *error)
{
	struct trs_session_config *config = kvzalloc(sizeof(*config), GFP_KERNEL);
	struct trs_session *temporary;

	if (!config)
		return -ENOMEM;
	copy_config(session, config);
	config->key = name;
	if (config->nr_routes)
		temporary = trs_session_open_temporary(config, error);
	else
		temporary = ERR_PTR(trs_set_error(error, -ENETDOWN,
						  "cannot verify key %s: every path is stopped",
						  name));
	kvfree(config);
	if (IS_ERR(temporary))
		return PTR_ERR(temporary);
	trs_session_release(temporary);
	return 0;
}

static int announce_key(struct trs_session *session, const struct trs_key *key,
			struct trs_error *error)
{
	struct trs_admin_cmd *payload = kzalloc(sizeof(*payload), GFP_KERNEL);
	int err;

	if (!payload)
		return -ENOMEM;
	strscpy(payload->request.key, key->name, sizeof(payload->request.key));
	err = trs_session_execute_admin_cmd(session, TRS_CHANGE_KEY, TRS_FEATURE_KEY_CHANGE,
					    payload, error);
	kfree(payload);
	if (err == -EOPNOTSUPP)
		return trs_set_error(error, err,
				     "the server is an older version of trs, which cannot change a session's key");
	return err;
}

static bool has_other_key(const struct trs_path *path, const struct trs_key *key)
{
	lockdep_assert_held(&path->session->lock);
	return path->link && !trs_key_equal(path->link->key, key);
}

/* Returns, with a reference, a live path whose link has another key than @key, or NULL. */
static struct trs_path *get_outdated_path(struct trs_session *session, const struct trs_key *key)
{
	struct trs_path *path, *found = NULL;

	spin_lock_irq(&session->lock);
	list_for_each_entry(path, &session->paths, node) {
		if (trs_path_is_live(path) && trs_path_is_enabled(path) && has_other_key(path, key))
			found = path;
	}
	if (found)
		kref_get(&found->ref);
	spin_unlock_irq(&session->lock);
	return found;
}

/* Also ends the connect attempts that have the old key. */
static void replace_key(struct trs_session *session, struct trs_key *key)
{
	struct trs_path_link *plink;
	struct trs_key *old_key;
	struct trs_path *path;

	spin_lock_irq(&session->lock);
	old_key = session->key;
	session->key = trs_key_get(key);
	if (session->link_settings.tls_key)
		session->link_settings.tls_key = key;
	spin_unlock_irq(&session->lock);
	trs_key_put(old_key);
	do {
		plink = NULL;
		rcu_read_lock();
		spin_lock_irq(&session->lock);
		list_for_each_entry(path, &session->paths, node) {
			if (path->state == TRS_PATH_CONNECTING && has_other_key(path, key) &&
			    !trs_link_is_failing(&path->link->link))
				plink = path->link;
		}
		spin_unlock_irq(&session->lock);
		if (plink)
			trs_link_fail(&plink->link, TRS_LOCAL_CLOSE, "the session's key changed");
		rcu_read_unlock();
	} while (plink);
}

static void suspend_timeouts(struct trs_session *session, unsigned long duration)
{
	WRITE_ONCE(session->timeouts_suspended_until, get_jiffies_64() + duration);
}

/* Stops at the first failure, so that it takes down one path at most. */
static int reconnect_outdated_paths(struct trs_session *session, const struct trs_key *key,
				    struct trs_error *error)
{
	struct trs_path *path;
	struct trs_error cause;
	int err = 0;

	while (!err && (path = get_outdated_path(session, key))) {
		suspend_timeouts(session, RECONNECT_SUSPENSION);
		err = trs_path_reconnect(path, &cause);
		suspend_timeouts(session, REOPEN_SUSPENSION);
		trs_path_put(path);
	}
	return err ? trs_set_error(error, err, "the key is changed, but repeat the command: %s",
				   cause.text) : 0;
}

static int change_key(struct trs_session *session, struct trs_key *key, struct trs_error *error)
{
	int err = trs_key_equal(key, session->key) ? 0 : verify_key(session, key->name, error);
	struct trs_path *outdated_path = err ? NULL : get_outdated_path(session, key);

	/* With no live path, the first new link creates the server's session. */
	if (outdated_path) {
		trs_path_put(outdated_path);
		err = announce_key(session, key, error);
	}
	if (err)
		return err;
	replace_key(session, key);
	return reconnect_outdated_paths(session, key, error);
}

/**
 * trs_session_change_key() - authenticate all paths of a session with another key
 * @session: the caller holds a reference
 * @name: of a key in the caller's keyrings
 * @error: receives the message on failure
 *
 * Context: Process context. May sleep.
 * Return: 0 once no link has another key, or a negative errno. If the session has the new key after
 * an error, repeating the call reconnects the remaining paths.
 */
int trs_session_change_key(struct trs_session *session, const char *name, struct trs_error *error)
{
	struct trs_key *key;
	bool is_busy;
	int err;

	if (!trs_protocol_has(READ_ONCE(session->protocol), TRS_CAP_AUTH))
		return trs_set_error(error, -EOPNOTSUPP, "an RNBD server has no keys");
	key = trs_key_load(name, error);
	if (IS_ERR(key))
		return PTR_ERR(key);
	spin_lock_irq(&session->lock);
	is_busy = session->is_changing_key;
	session->is_changing_key = true;
	spin_unlock_irq(&session->lock);
	if (is_busy) {
		err = trs_set_error(error, -EBUSY, "another change of the key is in progress");
	} else {
		err = change_key(session, key, error);
		spin_lock_irq(&session->lock);
		session->is_changing_key = false;
		spin_unlock_irq(&session->lock);
	}
	trs_key_put(key);
	return err;
}

/**
 * trs_session_get_key_name() - get the name of the key that new links use
 * @session: the session
 * @name: receives %TRS_KEY_NAME_SIZE bytes; empty for no key
 *
 * Context: Process context. Takes session->lock.
 */
void trs_session_get_key_name(struct trs_session *session, char *name)
{
	spin_lock_irq(&session->lock);
	strscpy(name, session->key ? session->key->name : "", TRS_KEY_NAME_SIZE);
	spin_unlock_irq(&session->lock);
}
