// SPDX-License-Identifier: GPL-2.0-or-later
/* The addresses that a server listens on. Pure: also compiled in user space. */
#include <linux/export.h>
#include <linux/kernel.h>
#include <linux/string.h>

#include "listen_addresses.h"

static bool has_same_bytes(const struct trs_addr *a, const struct trs_addr *b)
{
	return !memcmp(a->bytes, b->bytes, sizeof(a->bytes));
}

static const char *check_address(const struct trs_addr *addr)
{
	static const struct trs_addr ipv4_wildcard = { .bytes = { [10] = 0xff, [11] = 0xff } };
	static const struct trs_addr ipv6_wildcard;

	if (has_same_bytes(addr, &ipv4_wildcard) || has_same_bytes(addr, &ipv6_wildcard))
		return "is a wildcard; use \"any\"";
	/* A socket can be bound to one only while its interface exists. */
	if (addr->kind == TRS_ADDR_IPV6 && (addr->scope[0] || trs_addr_is_link_local(addr)))
		return "is link-local or has a scope";
	return NULL;
}

/**
 * trs_add_listen_address() - parse an address, and add it unless it is listed
 * @addresses: the list
 * @text: "ip:ADDRESS" for both transports, "tcp:ADDRESS", or "gid:GID" for RDMA
 *
 * Context: Any.
 * Return: NULL or an error message.
 */
const char *trs_add_listen_address(struct trs_listen_addresses *addresses, const char *text)
{
	struct trs_listen_address *entry = addresses->entries, *end = entry + addresses->count;
	struct trs_route route;
	const char *error_message = trs_parse_route(text, &route);
	bool is_tcp_only;

	if (!error_message)
		error_message = route.src.kind ? "is not one address" : check_address(&route.dst);
	if (error_message)
		return error_message;
	is_tcp_only = route.transport == TRS_TRANSPORT_TCP;
	for (; entry < end; entry++) {
		if (entry->addr.kind == route.dst.kind &&
		    has_same_bytes(&entry->addr, &route.dst)) {
			entry->is_tcp_only &= is_tcp_only;
			return NULL;
		}
	}
	static_assert(TRS_MAX_LISTEN_ADDRESSES == 64);
	if (addresses->count == TRS_MAX_LISTEN_ADDRESSES)
		return "exceeds the maximum of 64 addresses";
	entry->addr = route.dst;
	entry->is_tcp_only = is_tcp_only;
	addresses->count++;
	return NULL;
}
EXPORT_SYMBOL_GPL(trs_add_listen_address);

/**
 * trs_listen_address_has_transport() - test whether an address is for a transport
 * @address: the address
 * @transport: the transport
 *
 * Context: Any.
 * Return: true if it is.
 */
bool trs_listen_address_has_transport(const struct trs_listen_address *address,
				      enum trs_transport_type transport)
{
	return transport == TRS_TRANSPORT_TCP ? address->addr.kind != TRS_ADDR_GID :
						!address->is_tcp_only;
}
EXPORT_SYMBOL_GPL(trs_listen_address_has_transport);

/**
 * trs_listen_addresses_accept() - test the server's end of a path
 * @addresses: the list
 * @route: the path
 *
 * Context: Any.
 * Return: true if @addresses is empty, or has the destination of @route for its transport.
 */
bool trs_listen_addresses_accept(const struct trs_listen_addresses *addresses,
				 const struct trs_route *route)
{
	const struct trs_listen_address *entry = addresses->entries;

	for (; entry < addresses->entries + addresses->count; entry++) {
		if (trs_listen_address_has_transport(entry, route->transport) &&
		    has_same_bytes(&entry->addr, &route->dst))
			return true;
	}
	return !addresses->count;
}
EXPORT_SYMBOL_GPL(trs_listen_addresses_accept);
