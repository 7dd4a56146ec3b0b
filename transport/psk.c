// SPDX-License-Identifier: GPL-2.0-or-later
/*
 * TLS pre-shared keys, derived from trs keys and passed to tlshd as kernel keys.
 *
 * For a client, tlshd reads the key whose serial number is in the request. For a server, it
 * searches its session keyring for a key of type "psk" whose description is the client's identity.
 * The keyring argument of a request does not reach that keyring with ktls-utils 1.0, and tlshd
 * links ".nvme" only if that existed when it started. So the keyring ".trs" is linked from the
 * completion callback of a handshake, which runs in a process that shares tlshd's session keyring.
 */
#include <crypto/hash.h>
#include <keys/user-type.h>
#include <linux/cred.h>
#include <linux/key-type.h>
#include <linux/sched/signal.h>

#include "../compat/tls.h"
#include "psk.h"

#define IDENTITY_PREFIX		"trs1 "
#define IDENTITY_HASH_SIZE	16

/* A possessor has no rights: tlshd may have inherited an unprivileged user's session keyring. */
#define PSK_PERMISSIONS		(KEY_USR_VIEW | KEY_USR_READ | KEY_USR_SEARCH)
/* Possession requires search permission, so only this file can write. */
#define KEYRING_PERMISSIONS	(PSK_PERMISSIONS | KEY_POS_WRITE)

struct derived_psk {
	char identity[sizeof(IDENTITY_PREFIX) + 2 * IDENTITY_HASH_SIZE];
	u8 secret[TRS_MAC_SIZE];	/* 32 bytes select the cipher suites with SHA-256 */
};

/* A key of the allow lists. */
struct server_key {
	struct list_head node;
	struct trs_key *key;
	unsigned int nr_rules;
	struct key *psk;		/* NULL until a client asks for TLS */
};

/* Protects the three below. It nests inside the server's configuration lock. */
static DEFINE_MUTEX(psk_lock);
static LIST_HEAD(server_keys);
static struct key *server_keyring;
static struct pid *attached_tlshd;	/* its session keyring links to server_keyring */

/**
 * trs_check_tls_support() - check that the kernel has what TLS needs
 * @role: "client" or "server", for the message
 * @error: receives the error message
 *
 * Context: Any.
 * Return: 0 or -EOPNOTSUPP.
 */
int trs_check_tls_support(const char *role, struct trs_error *error)
{
	if (TRS_KERNEL_HAS_TLS)
		return 0;
	return trs_set_error(error, -EOPNOTSUPP,
			     "the %s's kernel has no TLS handshake service: TLS needs Linux 6.7 or later with CONFIG_TLS and CONFIG_NVME_TCP_TLS",
			     role);
}
EXPORT_SYMBOL_GPL(trs_check_tls_support);

/* No input equals a login's transcript, whose first byte is 1 or 2. */
static int compute_hmac(const struct trs_key *key, const char *label, u8 *mac)
{
	char input[sizeof("trs tls identity ") + TRS_KEY_NAME_SIZE];
	int len = scnprintf(input, sizeof(input), "trs tls %s %s", label, key->name);

	return crypto_shash_tfm_digest(key->hmac, input, len, mac);
}

/* The identity is sent in clear text. It differs between secrets, and hides the key's name. */
static int derive_psk(const struct trs_key *key, struct derived_psk *psk)
{
	u8 hash[TRS_MAC_SIZE];
	int err = compute_hmac(key, "identity", hash);

	if (err)
		return err;
	snprintf(psk->identity, sizeof(psk->identity), IDENTITY_PREFIX "%*phN", IDENTITY_HASH_SIZE,
		 hash);
	return compute_hmac(key, "psk", psk->secret);
}

static struct key *create_unlinked_key(const struct derived_psk *derived)
{
	struct key *psk = key_alloc(&key_type_user, derived->identity, GLOBAL_ROOT_UID,
				    GLOBAL_ROOT_GID, current_cred(), PSK_PERMISSIONS,
				    KEY_ALLOC_NOT_IN_QUOTA, NULL);
	int err;

	if (IS_ERR(psk))
		return psk;
	err = key_instantiate_and_link(psk, derived->secret, sizeof(derived->secret), NULL, NULL);
	if (!err)
		return psk;
	key_put(psk);
	return ERR_PTR(err);
}

/**
 * trs_psk_create_for_client() - derive the PSK for one handshake of a client
 * @key: the session's key
 *
 * It is in no keyring, so a server on the same host does not accept it.
 *
 * Context: May sleep.
 * Return: A key that key_put() destroys, or an ERR_PTR().
 */
struct key *trs_psk_create_for_client(const struct trs_key *key)
{
	struct derived_psk derived;
	int err = derive_psk(key, &derived);
	struct key *psk = err ? ERR_PTR(err) : create_unlinked_key(&derived);

	memzero_explicit(&derived, sizeof(derived));
	return psk;
}
EXPORT_SYMBOL_GPL(trs_psk_create_for_client);

static struct server_key *find_server_key(const struct trs_key *key)
{
	struct server_key *entry;

	lockdep_assert_held(&psk_lock);
	list_for_each_entry(entry, &server_keys, node) {
		if (trs_key_equal(entry->key, key))
			return entry;
	}
	return NULL;
}

/**
 * trs_psk_add_server_key() - accept TLS handshakes with a key
 * @key: of a new allow rule
 *
 * Context: May sleep.
 * Return: 0 or -ENOMEM.
 */
int trs_psk_add_server_key(struct trs_key *key)
{
	struct server_key *entry;

	mutex_lock(&psk_lock);
	entry = find_server_key(key);
	if (!entry) {
		entry = kzalloc(sizeof(*entry), GFP_KERNEL);
		if (entry) {
			entry->key = trs_key_get(key);
			list_add_tail(&entry->node, &server_keys);
		}
	}
	if (entry)
		entry->nr_rules++;
	mutex_unlock(&psk_lock);
	return entry ? 0 : -ENOMEM;
}
EXPORT_SYMBOL_GPL(trs_psk_add_server_key);

/* Invalidation makes a key unreadable at once, and removes it from the keyrings that link to it. */
static void destroy_key(struct key *key)
{
	if (key)
		key_invalidate(key);
	key_put(key);
}

static void destroy_server_keyring(void)
{
	destroy_key(server_keyring);
	server_keyring = NULL;
	put_pid(attached_tlshd);
	attached_tlshd = NULL;
	trs_put_psk_key_type();
}

/**
 * trs_psk_remove_server_key() - undo trs_psk_add_server_key()
 * @key: of a removed allow rule. Its PSK is destroyed with the last such rule
 *
 * Context: May sleep.
 */
void trs_psk_remove_server_key(const struct trs_key *key)
{
	struct server_key *entry;

	mutex_lock(&psk_lock);
	entry = find_server_key(key);
	if (!--entry->nr_rules) {
		list_del(&entry->node);
		destroy_key(entry->psk);
		trs_key_put(entry->key);
		kfree(entry);
	}
	if (list_empty(&server_keys) && server_keyring)
		destroy_server_keyring();
	mutex_unlock(&psk_lock);
}
EXPORT_SYMBOL_GPL(trs_psk_remove_server_key);

static int create_server_keyring(struct trs_error *error)
{
	struct key *keyring;

	if (!trs_get_psk_key_type())
		return trs_set_error(error, -EOPNOTSUPP,
				     "cannot load nvme-keyring, which has the key type of TLS PSKs");
	keyring = keyring_alloc(".trs", GLOBAL_ROOT_UID, GLOBAL_ROOT_GID, current_cred(),
				KEYRING_PERMISSIONS, KEY_ALLOC_NOT_IN_QUOTA, NULL, NULL);
	if (IS_ERR(keyring)) {
		trs_put_psk_key_type();
		return trs_set_error(error, PTR_ERR(keyring), "cannot create the keyring .trs: %pe",
				     keyring);
	}
	server_keyring = keyring;
	return 0;
}

static int publish_server_key(struct server_key *entry, struct trs_error *error)
{
	struct derived_psk derived;
	int err = derive_psk(entry->key, &derived);
	key_ref_t psk = ERR_PTR(err);

	if (!err)
		psk = key_create_or_update(make_key_ref(server_keyring, true), "psk",
					   derived.identity, derived.secret, sizeof(derived.secret),
					   PSK_PERMISSIONS, KEY_ALLOC_NOT_IN_QUOTA);
	memzero_explicit(&derived, sizeof(derived));
	if (IS_ERR(psk))
		return trs_set_error(error, PTR_ERR(psk), "cannot create the PSK of key %s: %pe",
				     entry->key->name, psk);
	entry->psk = key_ref_to_ptr(psk);
	return 0;
}

/**
 * trs_psk_publish_server_keys() - put the PSK of every key of the allow lists in the keyring
 * @error: receives the error message
 *
 * Context: A kernel thread, whose user and network namespace the PSKs get. May sleep.
 * Return: 0, -ENOKEY if there is no key, or another negative errno.
 */
int trs_psk_publish_server_keys(struct trs_error *error)
{
	struct server_key *entry;
	int err = 0;

	mutex_lock(&psk_lock);
	if (list_empty(&server_keys))
		err = trs_set_error(error, -ENOKEY, "TLS needs a key, and no allow list has one");
	else if (!server_keyring)
		err = create_server_keyring(error);
	list_for_each_entry(entry, &server_keys, node) {
		if (!err && !entry->psk)
			err = publish_server_key(entry, error);
	}
	mutex_unlock(&psk_lock);
	return err;
}
EXPORT_SYMBOL_GPL(trs_psk_publish_server_keys);

/**
 * trs_psk_get_key_name() - find the key of a server's completed handshake
 * @serial: of the PSK that tlshd used
 * @name: receives %TRS_KEY_NAME_SIZE bytes
 *
 * Context: May sleep.
 * Return: 0, or -ENOKEY if the PSK has been removed, or belongs to another user of tlshd.
 */
int trs_psk_get_key_name(key_serial_t serial, char *name)
{
	struct server_key *entry;
	int err = -ENOKEY;

	mutex_lock(&psk_lock);
	list_for_each_entry(entry, &server_keys, node) {
		if (entry->psk && key_serial(entry->psk) == serial) {
			strscpy_pad(name, entry->key->name, TRS_KEY_NAME_SIZE);
			err = 0;
		}
	}
	mutex_unlock(&psk_lock);
	return err;
}
EXPORT_SYMBOL_GPL(trs_psk_get_key_name);

/* tlshd forks for each handshake. Returns NULL if it has exited since. */
static struct pid *get_tlshd_pid(void)
{
	struct task_struct *parent;
	struct pid *pid = NULL;

	rcu_read_lock();
	parent = rcu_dereference(current->real_parent);
	if (__task_cred(parent)->session_keyring == current_cred()->session_keyring)
		pid = get_task_pid(parent, PIDTYPE_TGID);
	rcu_read_unlock();
	return pid;
}

/**
 * trs_psk_attach_tlshd() - let the calling tlshd find the server's PSKs from now on
 *
 * Context: The completion callback of a handshake. May sleep.
 */
void trs_psk_attach_tlshd(void)
{
	struct key *session_keyring = current_cred()->session_keyring;

	mutex_lock(&psk_lock);
	if (server_keyring && session_keyring && !key_link(session_keyring, server_keyring)) {
		put_pid(attached_tlshd);
		attached_tlshd = get_tlshd_pid();
	}
	mutex_unlock(&psk_lock);
}
EXPORT_SYMBOL_GPL(trs_psk_attach_tlshd);

/**
 * trs_psk_is_tlshd_attached() - check whether a running tlshd can find the server's PSKs
 *
 * Context: May sleep.
 * Return: false until trs_psk_attach_tlshd(), and after that tlshd has exited.
 */
bool trs_psk_is_tlshd_attached(void)
{
	struct task_struct *task;
	bool is_running;

	mutex_lock(&psk_lock);
	rcu_read_lock();
	task = pid_task(attached_tlshd, PIDTYPE_TGID);
	is_running = task && !(READ_ONCE(task->flags) & PF_EXITING);
	rcu_read_unlock();
	mutex_unlock(&psk_lock);
	return is_running;
}
EXPORT_SYMBOL_GPL(trs_psk_is_tlshd_attached);
