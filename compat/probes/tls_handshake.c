// SPDX-License-Identifier: GPL-2.0-or-later
#include <linux/key.h>
#include <linux/nvme-keyring.h>
#include <net/sock.h>
#include <net/handshake.h>

/* The headers exist whatever the configuration. nvme-keyring registers the key type "psk". */
#if !IS_ENABLED(CONFIG_TLS) || !IS_ENABLED(CONFIG_NET_HANDSHAKE) || !IS_ENABLED(CONFIG_NVME_KEYRING)
#error
#endif

static inline int probe(const struct tls_handshake_args *args)
{
	return args->ta_peername ? tls_server_hello_psk(args, GFP_KERNEL) : nvme_keyring_id();
}
