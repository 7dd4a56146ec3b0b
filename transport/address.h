/* SPDX-License-Identifier: GPL-2.0-or-later */
/* Addresses in the notation of the sysfs interface. */
#ifndef TRS_ADDRESS_H
#define TRS_ADDRESS_H

#include <linux/types.h>

#include "constants.h"

#define TRS_ADDR_BITS		128
#define TRS_SCOPE_SIZE		16
#define TRS_ADDR_TEXT_SIZE	72

enum trs_addr_kind {
	TRS_ADDR_NONE,
	TRS_ADDR_IPV4,
	TRS_ADDR_IPV6,
	TRS_ADDR_GID,
};

struct trs_addr {
	u8 bytes[16];			/* IPv4 as ::ffff:a.b.c.d, which is also its RoCE GID */
	char scope[TRS_SCOPE_SIZE];	/* an interface's name or number */
	enum trs_addr_kind kind;
};

enum trs_transport_type {
	TRS_TRANSPORT_RDMA,
	TRS_TRANSPORT_TCP,
	TRS_NR_TRANSPORTS
};

/* The two ends of a path. src is always the client's. */
struct trs_route {
	struct trs_addr src;
	struct trs_addr dst;
	enum trs_transport_type transport;
};

struct trs_prefix {
	struct trs_addr addr;
	unsigned int bits;		/* of all 128, also for IPv4 */
};

/* The source of a connection, as far as the server can verify it. */
struct trs_origin {
	struct trs_addr addr;		/* as stated by the client */
	bool is_verified;		/* addr belongs to the sender */
	struct trs_addr gid;	/* of the connection on InfiniBand; otherwise TRS_ADDR_NONE */
	enum trs_transport_type transport;
	char tls_key[TRS_KEY_NAME_SIZE];	/* of the TLS handshake; empty without TLS */
};

static inline bool trs_addr_is_link_local(const struct trs_addr *addr)
{
	return addr->bytes[0] == 0xfe && (addr->bytes[1] & 0xc0) == 0x80;
}

static inline bool trs_origin_has_tls(const struct trs_origin *origin)
{
	return origin->tls_key[0];
}

/* Pure; each returns NULL or an error message. */
const char *trs_parse_addr(const char *text, size_t len, struct trs_addr *addr);
const char *trs_parse_route(const char *text, struct trs_route *route);
const char *trs_parse_prefix(const char *text, struct trs_prefix *prefix);

bool trs_addr_is_ipv4(const struct trs_addr *addr);
bool trs_route_equal(const struct trs_route *a, const struct trs_route *b);
bool trs_prefix_contains(const struct trs_prefix *prefix, const struct trs_addr *addr);

void trs_init_infiniband_origin(struct trs_origin *origin, const struct trs_addr *addr,
				const u8 *sender_gid, const u8 *owner_gid);
bool trs_prefix_matches_origin(const struct trs_prefix *prefix, const struct trs_origin *origin);

#endif
