/* SPDX-License-Identifier: GPL-2.0-or-later */
/* A named secret that a client and a server share. */
#ifndef TRS_KEY_H
#define TRS_KEY_H

#include <linux/kref.h>

#include "error.h"

struct trs_key {
	char name[TRS_KEY_NAME_SIZE];
	u8 fingerprint[TRS_MAC_SIZE];	/* distinguishes secrets; never exposed */
	struct crypto_shash *hmac;
	struct kref ref;
};

struct trs_key *trs_key_load(const char *name, struct trs_error *error);
void trs_key_put(struct trs_key *key);
bool trs_key_equal(const struct trs_key *a, const struct trs_key *b);

static inline struct trs_key *trs_key_get(struct trs_key *key)
{
	if (key)
		kref_get(&key->ref);
	return key;
}

#endif
