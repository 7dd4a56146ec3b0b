/* SPDX-License-Identifier: GPL-2.0-or-later */
/* The kernel's TLS handshake service, and the key type in which tlshd looks up a server's PSKs. */
#ifndef TRS_COMPAT_TLS_H
#define TRS_COMPAT_TLS_H

#include <linux/key.h>
#include <linux/module.h>
#include <net/sock.h>

#include "trs_features.h"

#ifdef TRS_HAVE_TLS_HANDSHAKE
#include <linux/nvme-keyring.h>
#include <net/handshake.h>

#define TRS_KERNEL_HAS_TLS	true

/* Loads and pins the module that registers the key type "psk". */
static inline bool trs_get_psk_key_type(void)
{
	return symbol_request(nvme_keyring_id);
}

static inline void trs_put_psk_key_type(void)
{
	symbol_put(nvme_keyring_id);
}
#else
#define TRS_KERNEL_HAS_TLS	false

static inline bool trs_get_psk_key_type(void)
{
	return false;
}

static inline void trs_put_psk_key_type(void)
{
}

struct tls_handshake_args {
	struct socket *ta_sock;
	void (*ta_done)(void *data, int status, key_serial_t peer_id);
	void *ta_data;
	const char *ta_peername;
	unsigned int ta_timeout_ms;
	unsigned int ta_num_peerids;
	key_serial_t ta_my_peerids[5];
};

static inline int tls_client_hello_psk(const struct tls_handshake_args *args, gfp_t flags)
{
	return -EOPNOTSUPP;
}

static inline int tls_server_hello_psk(const struct tls_handshake_args *args, gfp_t flags)
{
	return -EOPNOTSUPP;
}

static inline bool tls_handshake_cancel(struct sock *sk)
{
	return true;
}
#endif

#endif
