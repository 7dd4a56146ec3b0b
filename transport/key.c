// SPDX-License-Identifier: GPL-2.0-or-later
/* A named secret that a client and a server share. */
#include <crypto/algapi.h>
#include <crypto/hash.h>
#include <keys/user-type.h>
#include <linux/slab.h>

#include "key.h"

static int set_secret(struct trs_key *key, struct key *logon, struct trs_error *error)
{
	const struct user_key_payload *secret;
	int err;

	down_read(&logon->sem);
	secret = user_key_payload_locked(logon);
	if (!secret || secret->datalen < TRS_MIN_SECRET_SIZE)
		err = trs_set_error(error, -EINVAL, "key trs:%s has fewer than %d bytes", key->name,
				    TRS_MIN_SECRET_SIZE);
	else
		err = crypto_shash_setkey(key->hmac, secret->data, secret->datalen);
	up_read(&logon->sem);
	return err;
}

static int read_secret(struct trs_key *key, struct trs_error *error)
{
	char description[sizeof("trs:") + TRS_KEY_NAME_SIZE];
	struct key *logon;
	int err;

	snprintf(description, sizeof(description), "trs:%s", key->name);
	logon = request_key(&key_type_logon, description, NULL);
	if (IS_ERR(logon))
		return trs_set_error(error, PTR_ERR(logon), "cannot get the logon key %s: %pe",
				     description, logon);
	err = set_secret(key, logon, error);
	key_put(logon);
	/* No transcript is empty, so the fingerprint is never a valid auth response. */
	return err ?: crypto_shash_tfm_digest(key->hmac, "", 0, key->fingerprint);
}

/**
 * trs_key_load() - copy a secret out of the calling process's keyrings
 * @name: of the logon key, without "trs:"
 * @error: receives the error message
 *
 * Context: May sleep.
 * Return: The key with one reference, or an ERR_PTR().
 */
struct trs_key *trs_key_load(const char *name, struct trs_error *error)
{
	const char *error_message = trs_check_key_name(name);
	struct trs_key *key;
	int err;

	if (error_message)
		return ERR_PTR(trs_set_error(error, -EINVAL, "key name \"%.80s\" %s", name,
					     error_message));
	key = kzalloc(sizeof(*key), GFP_KERNEL);
	if (!key)
		return ERR_PTR(-ENOMEM);
	kref_init(&key->ref);
	strscpy(key->name, name, sizeof(key->name));
	key->hmac = crypto_alloc_shash("hmac(sha256)", 0, 0);
	if (IS_ERR(key->hmac))
		err = trs_set_error(error, PTR_ERR(key->hmac),
				    "cannot allocate HMAC-SHA-256: %pe", key->hmac);
	else
		err = read_secret(key, error);
	if (!err)
		return key;
	trs_key_put(key);
	return ERR_PTR(err);
}
EXPORT_SYMBOL_GPL(trs_key_load);

static void free_key(struct kref *ref)
{
	struct trs_key *key = container_of(ref, struct trs_key, ref);

	crypto_free_shash(key->hmac);
	kfree_sensitive(key);
}

/**
 * trs_key_put() - drop a reference to a key
 * @key: may be NULL
 *
 * Context: Any.
 */
void trs_key_put(struct trs_key *key)
{
	if (key)
		kref_put(&key->ref, free_key);
}
EXPORT_SYMBOL_GPL(trs_key_put);

/**
 * trs_key_equal() - compare the names and secrets of two keys
 * @a: a key, or NULL for no key
 * @b: another
 *
 * Context: Any.
 * Return: true if they match. NULL matches only NULL.
 */
bool trs_key_equal(const struct trs_key *a, const struct trs_key *b)
{
	if (!a || !b)
		return a == b;
	return !strcmp(a->name, b->name) &&
	       !crypto_memneq(a->fingerprint, b->fingerprint, sizeof(a->fingerprint));
}
EXPORT_SYMBOL_GPL(trs_key_equal);
