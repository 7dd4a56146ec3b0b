// SPDX-License-Identifier: GPL-2.0-or-later
/* Parsing and comparing of addresses. Pure: also compiled in user space. */
#include <linux/export.h>
#include <linux/inet.h>
#include <linux/kernel.h>
#include <linux/string.h>

#include "address.h"

#define IPV4_BITS	32

static const u8 ipv4_prefix[12] = { [10] = 0xff, [11] = 0xff };

/**
 * trs_addr_is_ipv4() - test for an IPv4-mapped address
 * @addr: of any kind
 *
 * Context: Any.
 * Return: true if its bytes are ::ffff:a.b.c.d.
 */
bool trs_addr_is_ipv4(const struct trs_addr *addr)
{
	return !memcmp(addr->bytes, ipv4_prefix, sizeof(ipv4_prefix));
}

static bool parse_ipv4(const char *text, size_t len, u8 *bytes)
{
	const char *end;

	memcpy(bytes, ipv4_prefix, sizeof(ipv4_prefix));
	return in4_pton(text, len, bytes + sizeof(ipv4_prefix), -1, &end) && end == text + len;
}

static bool parse_ipv6(const char *text, size_t len, u8 *bytes)
{
	const char *end;

	return in6_pton(text, len, bytes, -1, &end) && end == text + len;
}

static const char *parse_scope(const char *text, size_t len, struct trs_addr *addr)
{
	size_t i;

	if (!len || len >= sizeof(addr->scope))
		return "has a scope that is empty or longer than 15 characters";
	for (i = 0; i < len; i++) {
		if (text[i] <= ' ' || text[i] > '~' || strchr("/,@%", text[i]))
			return "has an invalid character in its scope";
	}
	memcpy(addr->scope, text, len);
	return NULL;
}

static const char *parse_ip(const char *text, size_t len, struct trs_addr *addr)
{
	const char *percent = memchr(text, '%', len);
	size_t addr_len = percent ? (size_t)(percent - text) : len;

	if (!parse_ipv4(text, addr_len, addr->bytes) && !parse_ipv6(text, addr_len, addr->bytes))
		return "is not an IPv4 or IPv6 address";
	addr->kind = trs_addr_is_ipv4(addr) ? TRS_ADDR_IPV4 : TRS_ADDR_IPV6;
	if (!percent)
		return NULL;
	if (addr->kind == TRS_ADDR_IPV4)
		return "has a scope, which is invalid for IPv4";
	return parse_scope(percent + 1, len - addr_len - 1, addr);
}

static bool has_prefix(const char *text, size_t len, const char *prefix)
{
	return len >= strlen(prefix) && !memcmp(text, prefix, strlen(prefix));
}

const char *trs_parse_addr(const char *text, size_t len, struct trs_addr *addr)
{
	memset(addr, 0, sizeof(*addr));
	if (has_prefix(text, len, "ip:"))
		return parse_ip(text + 3, len - 3, addr);
	if (!has_prefix(text, len, "gid:"))
		return "does not start with ip: or gid:";
	addr->kind = TRS_ADDR_GID;
	return parse_ipv6(text + 4, len - 4, addr->bytes) ? NULL : "is not a GID";
}

/* One end of a path, whose notation also selects the transport. */
static const char *parse_endpoint(const char *text, size_t len, struct trs_addr *addr,
				  enum trs_transport_type *transport)
{
	memset(addr, 0, sizeof(*addr));
	*transport = has_prefix(text, len, "tcp:") ? TRS_TRANSPORT_TCP : TRS_TRANSPORT_RDMA;
	if (*transport == TRS_TRANSPORT_TCP)
		return parse_ip(text + 4, len - 4, addr);
	if (!has_prefix(text, len, "ip:") && !has_prefix(text, len, "gid:"))
		return "does not start with ip:, gid: or tcp:";
	return trs_parse_addr(text, len, addr);
}

/**
 * trs_parse_route() - parse "DST", "SRC,DST" or "SRC@DST"
 * @text: the path
 * @route: receives the result. A missing source has the kind %TRS_ADDR_NONE
 *
 * Context: Any.
 * Return: NULL or an error message.
 */
const char *trs_parse_route(const char *text, struct trs_route *route)
{
	const char *separator = strpbrk(text, ",@");
	const char *dst = separator ? separator + 1 : text;
	const char *error_message = parse_endpoint(dst, strlen(dst), &route->dst,
						   &route->transport);
	enum trs_transport_type src_transport;

	memset(&route->src, 0, sizeof(route->src));
	if (error_message || !separator)
		return error_message;
	error_message = parse_endpoint(text, separator - text, &route->src, &src_transport);
	if (!error_message && src_transport != route->transport)
		return "has a source and a destination of different transports";
	if (!error_message && route->src.kind != route->dst.kind)
		return "has a source and a destination of different address kinds";
	return error_message;
}
EXPORT_SYMBOL_GPL(trs_parse_route);

static void clear_host_bits(u8 *bytes, unsigned int bits)
{
	for (; bits < TRS_ADDR_BITS; bits++)
		bytes[bits / 8] &= ~(0x80 >> bits % 8);
}

/**
 * trs_parse_prefix() - parse "ADDRESS" or "ADDRESS/BITS"
 * @text: the prefix
 * @prefix: receives the result, with its host bits cleared
 *
 * Context: Any.
 * Return: NULL or an error message.
 */
const char *trs_parse_prefix(const char *text, struct trs_prefix *prefix)
{
	size_t len = strcspn(text, "/");
	const char *error_message = trs_parse_addr(text, len, &prefix->addr);
	unsigned int max_bits, bits;

	if (has_prefix(text, len, "tcp:"))
		return "must start with ip:, which also applies to TCP if the export has tcp=1";
	if (error_message)
		return error_message;
	if (prefix->addr.scope[0])
		return "has a scope, which is invalid in a rule";
	max_bits = prefix->addr.kind == TRS_ADDR_IPV4 ? IPV4_BITS : TRS_ADDR_BITS;
	bits = max_bits;
	if (text[len] && (kstrtouint(text + len + 1, 10, &bits) || bits > max_bits))
		return "has an invalid prefix length (maximum 32 for IPv4, otherwise 128)";
	prefix->bits = TRS_ADDR_BITS - max_bits + bits;
	clear_host_bits(prefix->addr.bytes, prefix->bits);
	return NULL;
}
EXPORT_SYMBOL_GPL(trs_parse_prefix);

bool trs_prefix_contains(const struct trs_prefix *prefix, const struct trs_addr *addr)
{
	u8 network[sizeof(addr->bytes)];

	/* ip:::/0 names all of IPv6, not IPv4 as well. */
	if (prefix->addr.kind == TRS_ADDR_IPV6 && trs_addr_is_ipv4(addr))
		return false;
	memcpy(network, addr->bytes, sizeof(network));
	clear_host_bits(network, prefix->bits);
	return !memcmp(network, prefix->addr.bytes, sizeof(network));
}

/**
 * trs_init_infiniband_origin() - describe the source of an InfiniBand connection
 * @origin: receives the result
 * @addr: the address that the client states
 * @sender_gid: the GID that the connection comes from
 * @owner_gid: the GID that IPoIB resolves @addr to, or NULL if it does not
 *
 * @addr is verified if it is @sender_gid itself or resolves to that.
 *
 * Context: Any.
 */
void trs_init_infiniband_origin(struct trs_origin *origin, const struct trs_addr *addr,
				const u8 *sender_gid, const u8 *owner_gid)
{
	const u8 *gid = addr->kind == TRS_ADDR_GID ? addr->bytes : owner_gid;

	*origin = (struct trs_origin) { .addr = *addr, .gid.kind = TRS_ADDR_GID };
	memcpy(origin->gid.bytes, sender_gid, sizeof(origin->gid.bytes));
	origin->is_verified = gid && !memcmp(gid, sender_gid, sizeof(origin->gid.bytes));
}
EXPORT_SYMBOL_GPL(trs_init_infiniband_origin);

/**
 * trs_prefix_matches_origin() - match a rule against the source of a connection
 * @prefix: the rule's addresses
 * @origin: the source
 *
 * Context: Any.
 * Return: true if @prefix contains the verified address, or is a GID prefix that contains the
 * connection's GID. A GID prefix never matches TCP: gid:fe80::/64 names an InfiniBand subnet, and
 * must not admit every link-local address on Ethernet.
 */
bool trs_prefix_matches_origin(const struct trs_prefix *prefix, const struct trs_origin *origin)
{
	if (prefix->addr.kind == TRS_ADDR_GID && origin->transport == TRS_TRANSPORT_TCP)
		return false;
	if (prefix->addr.kind == TRS_ADDR_GID && origin->gid.kind)
		return trs_prefix_contains(prefix, &origin->gid);
	return origin->is_verified && trs_prefix_contains(prefix, &origin->addr);
}
EXPORT_SYMBOL_GPL(trs_prefix_matches_origin);

/* On RoCE, ip: and gid: are two notations for one address, so ignore the kind. */
static bool addr_equal(const struct trs_addr *a, const struct trs_addr *b)
{
	return !memcmp(a->bytes, b->bytes, sizeof(a->bytes)) && !strcmp(a->scope, b->scope);
}

/**
 * trs_route_equal() - compare two routes
 * @a: a route
 * @b: another
 *
 * Context: Any.
 * Return: true if they have the same transport and addresses.
 */
bool trs_route_equal(const struct trs_route *a, const struct trs_route *b)
{
	return a->transport == b->transport && addr_equal(&a->src, &b->src) &&
	       addr_equal(&a->dst, &b->dst);
}
EXPORT_SYMBOL_GPL(trs_route_equal);
